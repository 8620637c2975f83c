"""Compare the GMM, random features and exemplars on FSDD's RECORDINGS, in unheard noise."""

import tempfile
from pathlib import Path

import click
import numpy as np
import soundfile

import asrkit

RATE, MARGIN = 8000, 1200
SNRS = (9, 6, 3, 0, -3, -6)
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
NOISE = {"multiple": True, "required": True, "type": click.Path(exists=True, path_type=Path)}


def load(path: Path) -> np.ndarray:
    return asrkit.Utterance(path.stem, path, "").load(RATE)


def mixed(clips: list[Path], noises: list[np.ndarray], snrs: list[float], folder: Path) -> list[asrkit.Utterance]:
    """Each clip with a random stretch of one of the noises, at one of the SNRs."""
    random, utterances = np.random.default_rng(0), []
    folder.mkdir()
    for clip in clips:
        digit, speaker, _ = clip.stem.split("_")
        speech, which, snr = load(clip), random.integers(len(noises)), random.choice(snrs)
        start = random.integers(len(noises[which]))
        noise = noises[which].take(start + np.arange(len(speech) + 2 * MARGIN), mode="wrap")
        gain = speech.std() / max(noise.std(), 1e-6) * 10 ** (-snr / 20)
        soundfile.write(folder / clip.name, np.pad(speech - speech.mean(), MARGIN) + gain * noise, RATE, "FLOAT")
        # A speaker in one condition shares normalisation, as in the tests.
        utterances.append(asrkit.Utterance(clip.stem, folder / clip.name, f"{speaker}{snr:+}", DIGITS[int(digit)]))
    return utterances


def accuracy(model: asrkit.Model, utterances: list[asrkit.Utterance]) -> float:
    heard = asrkit.load(model, grammar=DIGITS, reject=False).transcribe_corpus(utterances)
    return 100 * np.mean([getattr(each, "text", "") == said.text for each, said in zip(heard, utterances, strict=True)])


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--training-noise", **NOISE)
@click.option("--test-noise", **NOISE)
@click.option("--lexicon", type=click.Path(exists=True), help="[default: the spelling]")
def main(recordings: Path, training_noise: list[Path], test_noise: list[Path], lexicon: str | None) -> None:
    clips = sorted(recordings.glob("*.wav"))
    tested = [clip for clip in clips if int(clip.stem.split("_")[2]) < 5]
    known, unknown = list(map(load, training_noise)), list(map(load, test_noise))
    with tempfile.TemporaryDirectory() as folder, asrkit.workers(1):
        quiet = 40  # dB: the clean clips need something in their margins
        snrs = [*SNRS, *[quiet] * len(SNRS)]
        training = mixed(sorted(set(clips) - set(tested)), known, snrs, Path(folder, "training"))
        tests = {snr: mixed(tested, unknown, [snr], Path(folder, str(snr))) for snr in (quiet, *SNRS)}
        models = {"GMM": asrkit.train(training, lexicon, until="sat")}
        with asrkit.aligned_speech(training, models["GMM"]) as speech:
            for features, units in {"random": None, "exemplars": 512}.items():
                scorer = asrkit.fit_scorer(speech, "ridge", features=features, units=units)
                models[f"ridge, {features}"] = asrkit.with_scorer(speech, scorer)
        print("| Accuracy % at |", " | ".join(f"{snr:+} dB" for snr in tests), "|\n|---|" + "---|" * len(tests))
        for name, model in models.items():
            print(f"| {name} |", " | ".join(f"{accuracy(model, test):.1f}" for test in tests.values()), "|", flush=True)


if __name__ == "__main__":
    main()
