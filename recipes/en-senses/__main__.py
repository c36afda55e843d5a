"""Build and measure the ready model en-senses, in about 20 minutes on one core."""

import numpy as np

from benchmarks._common import DATA, kept, print_header, print_row
from recipes.corpora import (
    OPEN_GENRES,
    genre_of,
    implicit_pairs,
    is_open,
    model_labelled,
    written_pairs,
)
from recipes.figures import percent
from recipes.stages import ROBERTA, ship
from sklearn_discourse import TransformerClassifier
from sklearn_discourse.datasets import load_gum
from sklearn_discourse.metrics import calibration_error


def open_pairs(split):
    corpus = load_gum(DATA / "gum", split=split, scheme=None, types=["Implicit", "AltLex"])
    corpus = corpus[np.array(list(map(is_open, corpus.groups))) & (corpus.target != "NoRel")]
    return list(zip(map(tuple, corpus.data), corpus.target, strict=True))


def fit(classifier, rows):
    senses = {sense for _, sense in rows}
    dev = [row for row in open_pairs("dev") if row[1] in senses]
    (X, y), (X_val, y_val) = zip(*rows, strict=True), zip(*dev, strict=True)
    return classifier.fit(list(X), list(y), X_val=list(X_val), y_val=list(y_val))


def build():
    """Train on the model's labels, and end on the human ones."""
    human, written = open_pairs("train"), written_pairs("en")
    senses = {sense for _, sense in human} | set(written.target)
    labelled = zip(*implicit_pairs(model_labelled("en")), strict=True)
    rows = [row for row in labelled if row[1] in senses]
    # Purposes are common and easy, so a few of them are enough.
    rows = [row for n, row in enumerate(rows) if "Purpose" not in row[1] or n % 4 == 0]
    rows += [*zip(map(tuple, written.data), written.target, strict=True), *human]
    classifier = TransformerClassifier(
        ROBERTA[0],
        max_length=128,
        lora_rank=8,
        top_layers=8,
        learning_rate=8e-4,
        max_epochs=1,
        precision="int8",
        random_state=0,
    )
    classifier = kept("en-senses/labelled", lambda: fit(classifier, rows))
    # People give the senses in other proportions than the model does.
    classifier.set_params(warm_start=True, learning_rate=3e-4)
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
