"""Build and measure the ready model zh-senses, in about 35 minutes on one core."""

import numpy as np
from sklearn.metrics import f1_score
from sklearn.pipeline import Pipeline

from benchmarks._common import kept, print_header, print_row
from recipes.corpora import (
    implicit_pairs,
    model_labelled,
    talks,
    written_pairs,
    written_relations,
    written_texts,
)
from recipes.figures import percent
from recipes.stages import CHINESE_BERT, ship
from sklearn_discourse import TransformerClassifier
from sklearn_discourse.metrics import calibration_error

#: The share of the loss that each sense gets, whatever its share of the training pairs.
PRIOR = {"Comparison": 0.17, "Contingency": 0.3, "Expansion": 0.38, "Temporal": 0.15}


def top_level(pairs, senses):
    return pairs, np.array([sense.split(".")[0] for sense in senses])


def training_rows():
    corpus = written_texts("zh") + written_relations("zh") + model_labelled("zh")[::3]
    (pairs, senses), written = implicit_pairs(corpus), written_pairs("zh")
    return top_level(pairs + list(map(tuple, written.data)), senses + list(written.target))


def build():
    """Train for one epoch, so that the dev talks give only the temperature."""
    (X, y), (X_val, y_val) = training_rows(), top_level(*implicit_pairs(talks("dev")))
    classifier = TransformerClassifier(
        CHINESE_BERT[0],
        revision=CHINESE_BERT[1],
        max_length=128,
        lora_rank=4,
        top_layers=6,
        learning_rate=8e-4,
        max_epochs=1,
        class_weight={sense: share / np.mean(y == sense) for sense, share in PRIOR.items()},
        precision="int8",
        random_state=0,
    )
    classifier = kept("zh-senses/tuned", lambda: classifier.fit(X, y, X_val=X_val, y_val=y_val))
    classifier.set_params(class_weight=None, learning_rate=3e-4, max_epochs=3)
    # The manual names its parameters as those of this step.
    return Pipeline([("classifier", classifier)])


def report(model, split):
    X, y = top_level(*implicit_pairs(talks(split)))
    probabilities = model.predict_proba(X)
    predicted = model.classes_[probabilities.argmax(axis=1)]
    shares = [np.mean(y == "Expansion"), np.mean(predicted == y)]
    shares += [f1_score(y, predicted, average="macro"), *f1_score(y, predicted, average=None)]
    error = calibration_error(y, probabilities, labels=model.classes_)
    print_row(split, len(y), *map(percent, shares), f"{error:.3f}")


if __name__ == "__main__":
    summary = "The top-level sense of the implicit relation in a pair"
    model = ship(build(), "zh-senses", summary, ["zh"], CHINESE_BERT)
    print_header("Talks", "Pairs", "Majority", "Accuracy", "Macro F1", *PRIOR, "Calibration error")
    for split in "dev", "test":
        report(model, split)
