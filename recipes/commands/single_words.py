"""Accuracy and false acceptance with a grammar of four words, on Speech Commands, which no model here has heard.

usage: single_words.py SPEECH_COMMANDS [--clips N] [--model MODEL]

The folder has a subfolder of clips for each word. The first N of each are used.
"""

import argparse
from pathlib import Path

import numpy as np

import asrkit

GRAMMARS = (["left", "no", "stop", "up"], ["down", "go", "right", "yes"])


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    clips = [
        asrkit.Utterance(str(path), path, str(path), word)
        for word in sorted(word for words in GRAMMARS for word in words)
        for path in sorted((arguments.folder / word).glob("*.wav"))[: arguments.clips]
    ]
    said, recognizer = np.array([clip.text for clip in clips]), asrkit.load(arguments.model)
    for words in GRAMMARS:
        recognizer.set_grammar(words)
        heard, inside = np.array([result.text for result in recognizer.transcribe_corpus(clips)]), np.isin(said, words)
        right, accepted = (heard == said)[inside].mean(), (heard != "")[~inside].mean()
        print(f"{', '.join(words)}: {right:.1%} right, {accepted:.1%} of the other words accepted", flush=True)


if __name__ == "__main__":
    main()
