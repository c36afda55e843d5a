import random

import numpy as np
import pytest

from sklearn_discourse import Argument, CausalInstance, DeepCxTagger

NOUNS = ["ice", "fog", "rain", "snow", "wind", "heat"]
CLAUSES = [["roads", "closed"], ["we", "left"], ["the", "match", "stopped"], ["prices", "rose"]]


def chained(tokens):
    arcs = [(f"dep{i % 2}", i - 1 if i else None, i) for i in range(len(tokens))]
    tags = ["NN" if token in NOUNS else "X" for token in tokens]
    return Argument(" ".join(tokens), tokens, tags, dependencies=arcs)


def make_sentence(rng):
    clause, noun = rng.choice(CLAUSES), rng.choice(NOUNS)
    n = len(clause)
    tokens, instances = rng.choice(
        [
            ([*clause, "because", "of", noun], [CausalInstance([n, n + 1], [n + 2], range(n))]),
            ([noun, "so", *clause], [CausalInstance([1], [0], range(2, n + 2))]),
            ([*clause, "in", noun], []),
        ]
    )
    return chained([*tokens, "."]), instances


@pytest.fixture(scope="session")
def made_up():
    """Sentences with a rule to learn: "because of" and "so" are causal, and "in" is not."""
    rng = random.Random(0)
    X, y = zip(*(make_sentence(rng) for _ in range(120)), strict=True)
    return np.fromiter(X, dtype=object), np.fromiter(y, dtype=object)


@pytest.fixture(scope="session")
def make_tagger():
    def make_tagger(**params):
        quick = {
            "features": ("words", "tags", "path", "history"),
            "max_epochs": 1,
            "known_connectives_only": False,
        }
        return DeepCxTagger(**quick | {"random_state": 0} | params)

    return make_tagger


@pytest.fixture(scope="session")
def trained(made_up, make_tagger):
    X, y = made_up
    return make_tagger(max_epochs=12, batch_size=8, early_stopping=False).fit(X[:96], y[:96])
