"""Measure phone boundaries against TextGrids that people corrected, such as those of VoxAngeles.

usage: boundaries.py FOLDER [--model MODEL]

FOLDER has a subfolder for each speaker, with recordings and TextGrids whose tiers are `words` and `phones`. The
lexicon is made from those tiers, so the model is told the phones, but not their times.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import asrkit
from asrkit.lexicon import Entry, Lexicon
from asrkit.output import write_transcripts
from asrkit.text.textgrid import read_textgrid


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model")
    given = parser.parse_args()
    utterances, entries, truths = [], [], {}
    for utterance in asrkit.read_corpus(given.folder):
        tiers, names = dict(read_textgrid(utterance.path.with_suffix(".TextGrid"))), []
        for start, end, _ in tiers[
            "words"
        ]:  # Each token is a word of its own, since one spelling may be said in two ways.
            names.append(f"word{len(entries)}")
            inside = (phone.label for phone in tiers["phones"] if start <= (phone.start + phone.end) / 2 <= end)
            entries.append(Entry(names[-1], tuple(inside)))
        utterances.append(replace(utterance, text=" ".join(names), annotation=None))
        truths[utterance.id] = tiers["phones"]
    with asrkit.workers(1), tempfile.TemporaryDirectory() as folder:
        results = asrkit.load(given.model, lexicon=Lexicon.from_entries(entries)).align_corpus(utterances)
        aligned = [each for each in results if isinstance(each, asrkit.Transcript)]
        write_transcripts(aligned, "textgrid", folder, several=True)
        print(
            f"{len(aligned)} of {len(utterances)} aligned. Phones:",
            asrkit.compare_alignments(given.folder, folder)["phones"],
        )

    expected, errors = np.array(
        [
            (phone.start_uncertainty, abs(phone.start - truth.start))
            for result in aligned
            if len(phones := [phone for word in result.words for phone in word.phones]) == len(truths[result.id])
            for phone, truth in zip(phones, truths[result.id], strict=True)
        ]
    ).T
    correlation, within = spearmanr(expected, errors)[0], np.mean(errors <= expected)
    print(f"start_uncertainty: rank correlation {correlation:.2f}, {within:.0%} within")
    for fifth in np.array_split(np.argsort(expected), 5):
        print(f"  about {1000 * np.median(expected[fifth]):.0f} ms: mean error {1000 * errors[fifth].mean():.0f} ms")


if __name__ == "__main__":
    main()
