"""Plant wrong phones in the lexicon, and measure or calibrate the pronunciation scores on them.

usage: pronunciation.py CORPUS [--model MODEL] [--utterances N] [--fit]

About one phone in twenty is replaced, half of them by one of its four nearest phones and half by any vowel for a vowel
or any consonant for a consonant. --fit prints the weights for asrkit/alignment/pronunciation.py.
"""

import argparse
from itertools import groupby
from unittest import mock

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import asrkit
from asrkit.alignment import aligner, pronunciation
from asrkit.hmm.phone_set import base_name
from asrkit.lexicon import Entry, Lexicon
from asrkit.lexicon.ipa import Vowel, as_ipa, distance, sounds_of
from asrkit.text import fold, trim

SHARE = 0.05


def substitute(phone, names, rng):
    def sound(name):
        return sounds_of(as_ipa(name)[0])[0]

    stress = phone[len(base_name(phone)) :]
    alike = [name for name in names if isinstance(sound(name), Vowel) == isinstance(sound(phone), Vowel)]
    others = [name for name in alike if base_name(name) != base_name(phone) and name[len(base_name(name)) :] == stress]
    others.sort(key=lambda name: distance(sound(name), sound(phone)))
    return str(rng.choice(others[:4] if rng.random() < 0.5 else others))


def planted_lexicon(model, utterances, rng):
    """Return wrong entries for some words, and for each of those words the place and the phone that is really said."""
    entries, truth = [], {}
    for word in sorted({fold(trim(token)) for each in utterances for token in each.text.split()}):
        known = model.lexicon.entries(word)
        if known and rng.random() < SHARE * len(known[0].phones):
            phones = list(known[0].phones)
            said = phones[place := rng.integers(len(phones))]
            phones[place] = substitute(said, model.phones.names[1:], rng)
            if all(list(map(base_name, phones)) != list(map(base_name, each.phones)) for each in known):
                entries.append(Entry(word, tuple(phones)))
                truth[word] = place, said
    return Lexicon.from_entries(entries) if entries else None, truth


def describe(name, scores, wrong):
    scores, wrong = np.array(scores), np.array(wrong)
    print(
        f"{len(wrong):,} {name}, {wrong.mean():.1%} wrong, area under the ROC curve {roc_auc_score(~wrong, scores):.3f}"
    )
    for limit in (0.2, 0.5, 0.8):
        flagged = scores < limit
        precision, recall = wrong[flagged].mean(), flagged[wrong].mean()
        print(f"  below {limit}: {flagged.mean():.1%} flagged, precision {precision:.0%}, recall {recall:.0%}")
    bins = [np.digitize(scores, (0.2, 0.5, 0.8, 0.95)) == number for number in range(5)]
    print("  mean score and share right:", *(f"{scores[own].mean():.2f}/{1 - wrong[own].mean():.2f}" for own in bins))


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model")
    parser.add_argument("--utterances", type=int)
    parser.add_argument("--fit", action="store_true")
    given = parser.parse_args()
    model, rng = asrkit.Model.load(given.model), np.random.default_rng(0)
    corpus = sorted(asrkit.read_corpus(given.corpus), key=lambda each: each.speaker)
    speakers = [list(spoken)[:4] for _, spoken in groupby(corpus, lambda each: each.speaker)]
    words, truths = [], []
    watch = mock.patch.object(aligner, "phone_probabilities", wraps=pronunciation.phone_probabilities)
    with asrkit.workers(1), watch as calls:
        predictors, done = [], 0
        for utterances in speakers:
            if done >= (given.utterances or len(corpus)):
                break
            lexicon, truth = planted_lexicon(model, utterances, rng)
            results = list(asrkit.load(model, lexicon=lexicon).align_corpus(utterances, pronunciation=True))
            if all(isinstance(each, asrkit.Transcript) for each in results):
                own = [word for result in results for word in result.words if word.phones]
                words, truths = words + own, truths + [truth.get(fold(trim(word.word)), (-1, "")) for word in own]
                predictors.append(calls.call_args.args[0])
                done += len(utterances)

    pairs = list(zip(words, truths, strict=True))
    wrong = [number == place for word, (place, _) in pairs for number in range(len(word.phones))]
    wrong_words = [place >= 0 for place, _ in truths]
    print(f"{done} utterances")
    if given.fit:
        regression = LogisticRegression(C=100, fit_intercept=False, max_iter=1000)
        seen = np.vstack(predictors)
        print("PHONE_WEIGHTS", regression.fit(seen, np.logical_not(wrong)).coef_[0].round(2).tolist())
        scores = regression.predict_proba(seen)[:, 1]
        describe("phones", scores, wrong)
        by_word = np.split(scores, np.cumsum([len(word.phones) for word in words])[:-1])
        seen = list(map(pronunciation.word_predictors, by_word))
        print("WORD_WEIGHTS", regression.fit(seen, np.logical_not(wrong_words)).coef_[0].round(2).tolist())
        return
    phones = [phone for word in words for phone in word.phones]
    describe("phones", [phone.pronunciation for phone in phones], wrong)
    describe("words", [word.pronunciation for word in words], wrong_words)
    heard = [(word.phones[place].heard, said) for word, (place, said) in pairs if 0 <= place < len(word.phones)]
    right = [base_name(one) == base_name(said) for one, said in heard if one]
    print(f"the phone that was heard is the true one for {np.mean(right):.0%} of the wrong phones that are flagged")
    low = np.array([phone.score < -5 for phone in phones])
    print(f"`score` below -5: precision {np.array(wrong)[low].mean():.0%}, recall {low[wrong].mean():.0%}")


if __name__ == "__main__":
    main()
