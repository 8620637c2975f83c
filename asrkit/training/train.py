"""The whole recipe, from a corpus to a finished model."""
import os, time
from dataclasses import replace
from pathlib import Path
import numpy as np
from asrkit.features import FrontEnd, Mfcc, delta_matrix
from asrkit.hmm.phone_set import PhoneSet
from asrkit.language import estimate
from asrkit.model import Model
from asrkit.progress import log
from asrkit.scorers.gmm import GmmScorer
from asrkit.training import stages, transcripts, sharding, tuning
from asrkit.training.em import Schedule, run_em
from asrkit.training.pronunciations import with_probabilities
from asrkit.training.shard import Take
from asrkit.training.speech import TrainingSpeech

def train(corpus, lexicon, lm, until, folder, each=lambda *a: None, start=None):
    t0 = time.process_time()
    def tick(n): print(f"[{time.process_time()-t0:.1f}] {n}", flush=True)
    utts = list(corpus)
    sv = sharding.survey(utts)
    scripts = [transcripts.script_of(u.text, lexicon, "en") for u in utts]
    phones = PhoneSet.monophones(lexicon.phone_names)
    mfcc = Mfcc.default(sv.sample_rate)
    fe = FrontEnd(mfcc, np.zeros(13, np.float32), 4, delta_matrix(13))
    from asrkit.language.pronunciation import PronunciationModel
    model = Model(fe, phones, GmmScorer.single(*np.ones((2, phones.state_count, 39))), phones.bind(lexicon), lm, PronunciationModel.train(lexicon))
    tick("g2p")
    unknown = [w for w in transcripts.words_in(scripts) if w not in lexicon]
    model = replace(model, lexicon=model.lexicon.extended(model.lexicon_of(unknown).entries()))
    usable, problems = transcripts.pronounceable(utts, scripts, model.lexicon)
    held = sharding.choose_held_out([u for u, _ in usable], sv.seconds)
    tick("scripts")
    speeds = eval(os.environ.get("X_SPEEDS", "[1.0]"))
    shards, p = sharding.make_shards([Take(u, s, v) for v in speeds for u, s in usable if u.id not in held], sv.seconds, folder / "t", mfcc, model.lexicon)
    hshards, p2 = sharding.make_shards([Take(u, s) for u, s in usable if u.id in held], sv.seconds, folder / "h", mfcc, model.lexicon)
    means = [m for s in shards for m in s.speaker_means]
    model = replace(model, front_end=replace(fe, typical_mean=sum(means[1:], means[0]).mean()))
    speech = TrainingSpeech(shards)
    size = stages.Size.for_frames(speech.frame_count // len(speeds))
    tick(f"features {len(shards)} {speech.frame_count} {size} {len(problems+p+p2)}")
    for name, stage, share in [("mono", stages.monophones, 1), ("tri", stages.triphones, .5), ("lda", stages.lda_mllt, .6), ("sat", stages.speaker_adaptive, 1)]:
        if start:
            if start[0] == name: model, start = start[1], None
            continue
        model = stage(model, speech, size if name == until or name=="mono" else size.times(share))
        tick(f"{name} {model.phones.state_count} {model.history[-1]} fails {len(speech.failures)}")
        each(name, model)
        if name == until: break
    model = replace(model, lexicon=with_probabilities(model.lexicon, speech))
    if not os.environ.get("X_NOTUNE"):
        model = tuning.tuned(model, tuning.held_out_lattices(model, hshards, lm))
    tick("tuned")
    h = TrainingSpeech(hshards); h.meet(model)
    speech.shards = [*speech.shards, *h.shards]
    model = run_em(model, speech, Schedule("all", 2))
    if model.adaptation: model = stages.with_adaptation(model, speech)
    tick("done")
    return model, speech
