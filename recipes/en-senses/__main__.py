"""Build and measure the ready model en-senses, in about 20 minutes on one core."""

import numpy as np

from benchmarks._common import DATA, kept, print_header, print_row
from recipes.corpora import OPEN_GENRES, genre_of, is_open, written_pairs
from recipes.figures import percent
from recipes.stages import ROBERTA, ship
from sklearn_discourse import TransformerClassifier
from sklearn_discourse.datasets import load_gum
from sklearn_discourse.metrics import calibration_error


def open_pairs(split):
    corpus = load_gum(DATA / "gum", split=split, scheme=None, types=["Implicit", "AltLex"])
    return corpus[np.array(list(map(is_open, corpus.groups))) & (corpus.target != "NoRel")]


def fit(classifier, train):
    dev = open_pairs("dev")
    dev = dev[np.isin(dev.target, train.target)]
    return classifier.fit(train.data, train.target, X_val=dev.data, y_val=dev.target)


def build():
    human = open_pairs("train")
    classifier = TransformerClassifier(
        ROBERTA[0], lora_rank=8, top_layers=8, learning_rate=8e-4, precision="int8", random_state=0
    )
    classifier = kept("en-senses/written", lambda: fit(classifier, human + written_pairs("en")))
    # The written pairs are easier than real ones, and their senses come in other proportions.
    classifier.set_params(warm_start=True, learning_rate=3e-4, max_epochs=1)
    return kept("en-senses/human", lambda: fit(classifier, human))


def report(classifier, split):
    """Score second-level senses, as other tables do, and calibration on the model's own labels."""
    corpus = load_gum(DATA / "gum", split=split)
    as_written = load_gum(DATA / "gum", split=split, scheme=None)
    finest = as_written.target[np.isin(as_written.ids, corpus.ids)]
    probabilities = classifier.predict_proba(corpus.data)
    predicted = classifier.classes_[probabilities.argmax(axis=1)]
    is_right = np.array([".".join(each.split(".")[:2]) for each in predicted]) == corpus.target
    is_commonest = corpus.target == "Expansion.Conjunction"
    is_seen = np.isin(list(map(genre_of, corpus.groups)), [*OPEN_GENRES, "speech"])
    columns = "Pairs", "Accuracy", "Between", "Majority", "Majority, between", "Third level"
    print_header(f"GUM {split}", *columns, "Calibration error")
    parts = {"all": np.ones_like(is_seen), "seen genres": is_seen, "unseen genres": ~is_seen}
    for name, rows in parts.items():
        between = rows & corpus.between_sentences.astype(bool)
        shares = [each[r].mean() for each in (is_right, is_commonest) for r in (rows, between)]
        shares.append((predicted == finest)[rows].mean())
        error = calibration_error(finest[rows], probabilities[rows], labels=classifier.classes_)
        print_row(name, rows.sum(), *map(percent, shares), f"{error:.3f}")


if __name__ == "__main__":
    summary = "The sense of the implicit relation in a pair"
    report(
        ship(build(), "en-senses", summary, ["en"], ROBERTA, warm_start=False, max_epochs=3), "test"
    )
