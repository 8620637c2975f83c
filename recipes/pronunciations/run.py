"""Train the pronunciation model on nine tenths of a lexicon's words, and guess the others."""

import random
import time

import click

from asrkit.evaluation import edit_distance
from asrkit.language import PronunciationModel
from asrkit.lexicon import Lexicon, read_lexicon


def without_stress(phones: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(phone.rstrip("012") for phone in phones)


@click.command(help=__doc__)
@click.argument("path", metavar="LEXICON", type=click.Path(exists=True, dir_okay=False))
def main(path: str) -> None:
    lexicon = read_lexicon(path)
    held_out = random.Random(0).sample(lexicon.words, max(1, len(lexicon.words) // 10))
    unseen = set(held_out)
    training = Lexicon.from_entries(entry for entry in lexicon.entries() if entry.word not in unseen)

    started = time.process_time()
    model = PronunciationModel.train(training)
    trained = time.process_time()
    guesses = [next((entry.phones for entry in model.guess(word)), ()) for word in held_out]
    per_guess = (time.process_time() - trained) / len(held_out)
    print(f"Trained on {len(training.words):,} words in {trained - started:.1f} CPU seconds.")
    print(f"Guessed {len(held_out):,} words in {1000 * per_guess:.1f} ms each.\n")

    print("| Phones | Word error % | Phone error % |\n|---|---|---|")
    for name, form in ("with stress", tuple), ("without stress", without_stress):
        closest = []  # the errors against each word's closest pronunciation, and the length of that
        for word, guess in zip(held_out, guesses, strict=True):
            truths = [form(entry.phones) for entry in lexicon.entries(word)]
            closest.append(min((edit_distance(truth, form(guess)), len(truth)) for truth in truths))
        errors, lengths = zip(*closest, strict=True)
        wrong_words = sum(map(bool, errors)) / len(errors)
        print(f"| {name} | {100 * wrong_words:.1f} | {100 * sum(errors) / sum(lengths):.1f} |")


if __name__ == "__main__":
    main()
