import numpy as np

from asrkit.training import speech
from asrkit.training.data import subsets
from asrkit.training.data.preparation import TranscribedCorpus, prepare


def test_a_subset_has_the_frames_and_speakers_of_its_utterances(recognizer, toy_corpus, tmp_path):
    prepared = prepare(recognizer.model, TranscribedCorpus.of(toy_corpus), tmp_path, hold_out=False)

    def frames(shards):
        return {
            utterance.source.id: shard.read("raw")[span]
            for shard in shards
            for utterance, span in zip(shard.utterances, shard.utterance_frames(), strict=True)
        }

    everything = frames(prepared.shards)
    part = subsets.copied(subsets.evenly(prepared.shards, 0.5), tmp_path / "part", prepared.model.lexicon)
    assert list(frames(part)) == list(everything)[1::2]
    assert all(np.array_equal(own, everything[name]) for name, own in frames(part).items())
    for shard in part:
        speakers = np.split([each.source.speaker for each in shard.utterances], shard.speaker_offsets[1:-1])
        assert all(len(set(each)) == 1 for each in speakers) and len(shard.word_graph.starts) == len(shard.utterances)

    short = subsets.copied(subsets.shortest(prepared.shards, 1000), tmp_path / "short", prepared.model.lexicon)
    lengths = sorted(map(len, frames(short).values()))
    assert lengths == sorted(map(len, everything.values()))[: len(lengths)] and 1000 <= sum(lengths) < 2000


def test_rough_statistics_take_turns_over_all_the_frames(recognizer, toy_corpus, tmp_path, monkeypatch):
    prepared = prepare(recognizer.model, TranscribedCorpus.of(toy_corpus), tmp_path, hold_out=False)
    model, aligned = prepared.model, speech.TrainingSpeech(prepared.shards)
    aligned.realign(model)
    exact = aligned.accumulate(model)
    np.testing.assert_array_equal(aligned.accumulate_roughly(model, 1).sums, exact.sums)
    monkeypatch.setattr(speech, "ROUGH_FRAMES", 10)
    turns = np.array([aligned.accumulate_roughly(model, turn).counts for turn in range(4, 7)])
    assert np.ptp(turns, axis=0).max() > 1
    np.testing.assert_allclose(turns.mean(axis=0), exact.counts, rtol=1e-4, atol=1e-3)
