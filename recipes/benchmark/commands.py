"""Every command beside its library call, each as a whole process on one core, with its peak memory."""

import csv
import sys

import numpy as np
import soundfile
from measure import ASRKIT, process

RATE = 16000
PRELUDE = """
import asrkit, soundfile
from asrkit.corpus.survey import survey
from asrkit.language import estimate, read_sentences, write_arpa
corpus = asrkit.read_corpus("corpus.csv")
with asrkit.workers(1):
    {}
"""

# Each row is a command and the same work in Python. Later rows use what earlier commands wrote.
WORK = [
    ("check corpus.csv -j 1", "survey(corpus)"),
    ("info", "print(asrkit.Model.load())"),
    ("decode corpus.csv -o decoded.txt -j 1", "list(asrkit.load().transcribe_corpus(corpus))"),
    ("decode joined.wav -j 1", "asrkit.load().transcribe('joined.wav')"),
    (
        "decode - -j 1",
        "stream = asrkit.load().stream(); "
        "[stream.feed(chunk) for chunk in soundfile.blocks('joined.wav', 1600, dtype='float32')]; stream.finish()",
    ),
    ("align corpus.csv -o aligned.json -j 1", "list(asrkit.load().align_corpus(corpus))"),
    ("align joined.wav --text text.txt -j 1", "asrkit.load().align('joined.wav', open('text.txt').read())"),
    ("spot corpus.csv -k morning -j 1", "list(asrkit.load().spot_corpus(corpus, ['morning']))"),
    (
        "score corpus.csv decoded.txt",
        "asrkit.error_rate({each.id: each.text for each in corpus}, "
        "dict(line.partition(' ')[::2] for line in open('decoded.txt')))",
    ),
    ("lm text.txt -o lm.arpa", "write_arpa(estimate(read_sentences('text.txt')), 'lm.arpa')"),
    ("train corpus.csv -o trained -j 1", "asrkit.train(corpus).save('trained')"),
    (
        "fit corpus.csv --model trained -o fitted -j 1",
        "asrkit.fit(corpus, asrkit.Model.load('trained')).save('fitted')",
    ),
    ("adapt corpus.csv -o adapted -j 1", "asrkit.adapt(asrkit.Model.load(), corpus).save('adapted')"),
    (
        "crossval corpus.csv --folds 2 --grid until=mono -j 1",
        "asrkit.cross_validate(corpus, folds=2, grid={'until': ['mono']})",
    ),
    (
        "export corpus.csv --model trained -o exported.npz -j 1",
        "with asrkit.aligned_speech(corpus, asrkit.Model.load('trained'), hold_out=False, copies=False) as speech:\n"
        "        asrkit.export_alignments(speech, 'exported.npz')",
    ),
    ("plot training trained -o curve.png", "asrkit.plot_training(asrkit.Model.load('trained')).savefig('curve.png')"),
]


def measure_all(utterances, folder):
    """Print a row for each command, with the utterances as a corpus, as one recording, and as a text."""
    folder.mkdir(exist_ok=True)
    with (folder / "corpus.csv").open("w", newline="") as file:
        rows = [(each.id, each.path.resolve(), each.speaker, each.text) for each in utterances]
        csv.writer(file).writerows([("id", "path", "speaker", "text"), *rows])
    (folder / "text.txt").write_text("".join(f"{each.text}\n" for each in utterances))
    soundfile.write(folder / "joined.wav", np.concatenate([each.load(RATE) for each in utterances]), RATE)
    print(f"{soundfile.info(folder / 'joined.wav').duration:.0f} s of speech: the command, and then the library call")
    for command, call in WORK:
        with (folder / "joined.wav").open("rb") as audio:
            costs = [process(*ASRKIT, *command.split(), cwd=folder, stdin=audio)]
        costs.append(process(sys.executable, "-c", PRELUDE.format(call), cwd=folder))
        print(f"{command:56}", *(f"{each.cpu:8.2f} s {each.megabytes:5.0f} MB" for each in costs), flush=True)
