import numpy as np
import pytest

from asrkit.features import Frames, MeanStatistics, Mfcc, Normaliser, add_deltas, splice


def sound(rate, seconds=1.5):
    rng, times = np.random.default_rng(0), np.arange(int(rate * seconds)) / rate
    return (0.3 * np.sin(2000 * times**2) + rng.normal(0.02, 0.01, len(times))).astype(np.float32)


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
def test_kaldi_preset_matches_kaldi_native_fbank(rate):
    import kaldi_native_fbank as knf

    options = knf.MfccOptions()
    options.use_energy, options.frame_opts.dither, options.frame_opts.samp_freq = False, 0, rate
    peer = knf.OnlineMfcc(options)
    peer.accept_waveform(rate, (sound(rate) * 32768).tolist())
    peer.input_finished()
    expected = np.array([peer.get_frame(t) for t in range(peer.num_frames_ready)])
    np.testing.assert_allclose(Mfcc.kaldi(rate)(sound(rate)), expected, atol=5e-3)


def test_librosa_preset_matches_librosa():
    import librosa

    expected = librosa.feature.mfcc(y=sound(22050), sr=22050).T
    np.testing.assert_allclose(Mfcc.librosa()(sound(22050)), expected, atol=5e-3)


def test_default_frames_are_centred_on_their_10_ms():
    samples = np.zeros(16000, np.float32)
    samples[8000:8160] = sound(16000)[:160]
    energies = Mfcc.default().energies(samples).sum(axis=1)
    assert len(energies) == 100
    assert energies @ np.arange(100) / energies.sum() == pytest.approx(50, abs=0.1)


@pytest.mark.parametrize("length", [0, 1, 100])
def test_less_than_a_frame_gives_no_frames(length):
    assert Mfcc.default()(np.ones(length)).shape == (0, len(Mfcc.default().basis))


def test_normalised_cepstra_ignore_gain_and_dc():
    def normalised(samples):
        frames = Frames.of(samples, Mfcc.default())
        normaliser = Normaliser.fit(Mfcc.default(), [MeanStatistics.of(Frames.of(sound(8000), Mfcc.default()))])
        assert normaliser.gain_dimensions == (0,)
        return frames.features - normaliser.mean(MeanStatistics.of(frames))

    np.testing.assert_allclose(normalised(sound(16000) / 30 + 0.01), normalised(sound(16000)), atol=0.02)


def test_deltas_of_a_parabola():
    features = add_deltas((np.arange(20.0) ** 2)[:, None])
    np.testing.assert_allclose(features[10], [100, 20, 2], rtol=1e-5)


def test_splice_repeats_the_ends():
    assert splice(np.arange(3)[:, None], 1).tolist() == [[0, 0, 1], [0, 1, 2], [1, 2, 2]]
