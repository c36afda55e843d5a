"""Build and measure the ready model zh-senses, in about six minutes on one core."""

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks._common import BUILD, print_header, print_row
from recipes.corpora import implicit_pairs, model_labelled, talks, written_pairs, written_relations
from recipes.figures import percent
from recipes.stages import CHINESE_BERT, ship
from sklearn_discourse import FeedforwardClassifier, GapEncoder
from sklearn_discourse.datasets import load_sample
from sklearn_discourse.metrics import calibration_error

#: The share of the loss that each sense gets, whatever its share of the training pairs.
PRIOR = {"Comparison": 0.17, "Contingency": 0.3, "Expansion": 0.38, "Temporal": 0.15}
C = 0.001


def top_level(pairs, senses):
    return pairs, np.array([sense.split(".")[0] for sense in senses])


def training_rows():
    pairs, senses = implicit_pairs(model_labelled("zh") + written_relations("zh"))
    for written in load_sample("zh"), written_pairs("zh"):
        pairs += [tuple(map(str, pair)) for pair in written.data]
        senses += list(written.target)
    return top_level(pairs, senses)


def fit(X, y):
    name, revision = CHINESE_BERT
    encoder = GapEncoder(
        name,
        revision=revision,
        layer=10,
        max_length=128,
        precision="int8",
        memory=BUILD / "checkpoints",
    )
    # Frozen, so that further training on a few rows meets the inputs that the weights know.
    scaler = FrozenEstimator(StandardScaler().fit(encoder.fit_transform(X)))
    states = scaler.transform(encoder.transform(X))
    class_weight = {sense: share / np.mean(y == sense) for sense, share in PRIOR.items()}
    regression = LogisticRegression(C=C, class_weight=class_weight).fit(states, y)
    # A network with no hidden layer is the same model, and can go on from its weights, where the
    # regression's solver would forget them. Its hyperparameters are for that further training.
    network = FeedforwardClassifier(
        (), learning_rate=0.002, max_epochs=5, early_stopping=False, random_state=0
    ).fit(states, y)
    weights = {2: regression.coef_.T * network.scale_, 1: regression.intercept_}
    network.weights_ = {k: weights[w.ndim].astype(w.dtype) for k, w in network.weights_.items()}
    network.history_ = []
    np.testing.assert_allclose(
        network.predict_proba(states), regression.predict_proba(states), atol=1e-4
    )
    return Pipeline([("encoder", encoder), ("scaler", scaler), ("classifier", network)])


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
    model = ship(fit(*training_rows()), "zh-senses", summary, ["zh"], CHINESE_BERT)
    print_header("Talks", "Pairs", "Majority", "Accuracy", "Macro F1", *PRIOR, "Calibration error")
    for split in "dev", "test":
        report(model, split)
