"""What users can expect of the LSTM, the Tree-LSTM and the CNN."""

import pickle
import random
import tracemalloc

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_discourse import (
    Argument,
    ArgumentPooler,
    CNNClassifier,
    FeedforwardClassifier,
    LSTMClassifier,
    SkipGram,
    TreeLSTMClassifier,
    WordVectors,
)
from sklearn_discourse.text import flat_tree

FILLERS = list("cdefgh")
VECTORS = WordVectors(["a", "b", *FILLERS], np.eye(8))
SETTINGS = {"encoder_size": 16, "hidden_layer_sizes": (16,), "random_state": 0}
PATIENT = {"learning_rate": 0.1, "max_epochs": 15, "patience": 15}

for_each = pytest.mark.parametrize("cls", [LSTMClassifier, TreeLSTMClassifier, CNNClassifier])
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def flat(tokens):
    return Argument(" ".join(tokens), tokens, trees=[flat_tree(tokens)])


def order_task(n_rows, seed):
    """Whether a comes before b. Each bag of words occurs once with each label."""
    rng, X = random.Random(seed), []
    for _ in range(n_rows // 2):
        before, between, after = (rng.choices(FILLERS, k=rng.randint(0, 2)) for _ in range(3))
        other = flat(rng.choices(FILLERS, k=2))
        X += [(flat([*before, x, *between, y, *after]), other) for x, y in ("ab", "ba")]
    return X, ["a first", "b first"] * (n_rows // 2)


def bracket_task(n_rows, seed):
    """Whether a joins its left or its right neighbour. Each string occurs once with each label."""
    rng, X = random.Random(seed), []
    for _ in range(n_rows // 2):
        first, left, right, last = rng.choices(FILLERS, k=4)
        other = flat(rng.choices(FILLERS, k=2))
        for middle in (f"(X {left} a) {right}", f"{left} (X a {right})"):
            tree = f"(X {first} (X {middle}) {last})"
            X.append((Argument("", [first, left, "a", right, last], trees=tree), other))
    return X, ["left", "right"] * (n_rows // 2)


X, y = order_task(60, seed=0)


def quick(cls, **settings):
    return cls(VECTORS, **SETTINGS, max_epochs=2).set_params(**settings)


def test_the_lstm_learns_word_order_and_pooling_cannot():
    train, test = order_task(600, seed=1), order_task(200, seed=2)
    lstm = LSTMClassifier(VECTORS, **SETTINGS, **PATIENT)
    pooled = make_pipeline(
        ArgumentPooler(VECTORS), FeedforwardClassifier((16,), random_state=0, **PATIENT)
    )
    assert lstm.fit(*train).score(*test) > 0.95
    assert pooled.fit(*train).score(*test) == 0.5


def test_the_tree_lstm_learns_bracketing_and_the_lstm_cannot():
    train, test = bracket_task(600, seed=1), bracket_task(200, seed=2)
    assert TreeLSTMClassifier(VECTORS, **SETTINGS, **PATIENT).fit(*train).score(*test) > 0.95
    assert LSTMClassifier(VECTORS, **SETTINGS, **PATIENT).fit(*train).score(*test) == 0.5


@pytest.mark.parametrize("shape", ["(X {} c)", "(X c {})"], ids=["left", "right"])
def test_a_tree_2000_deep_trains_and_predicts(shape):
    tree = "c"
    for _ in range(2_000):
        tree = shape.format(tree)
    deep = (Argument("", ["c"] * 2_001, trees=tree), X[0][1])
    model = quick(TreeLSTMClassifier, max_epochs=1, early_stopping=False)
    assert np.isfinite(model.fit([deep, *X], [y[0], *y]).predict_proba([deep])).all()


def test_arguments_without_a_parse_branch_left_with_one_counted_warning():
    model = quick(TreeLSTMClassifier).fit(X, y)
    left, right = (Argument("a b c", trees=tree) for tree in ("(X (X a b) c)", "(X a (X b c))"))
    failed = Argument("a b c", trees="(())")
    with pytest.warns(UserWarning, match=r"2 of the 8 arguments .* row 2\).*SyntaxParser") as seen:
        result = model.predict_proba([(each, "") for each in (left, right, failed, "a b c")])
    assert len(seen) == 1
    np.testing.assert_allclose(result[2:], result[[0, 0]], atol=1e-6)
    assert not np.allclose(result[0], result[1], atol=1e-5)


@pytest.mark.parametrize(("max_length", "is_read"), [(None, True), (501, True), (500, False)])
def test_an_argument_is_cut_short_only_on_request(max_length, is_read):
    model = quick(LSTMClassifier, pooling="last", max_length=max_length).fit(X, y)
    first, second = model.predict_proba([(["c"] * 500 + [end], "c") for end in "ab"])
    assert np.allclose(first, second, atol=1e-6) != is_read


@for_each
@pytest.mark.parametrize("retry", [True, False])
def test_unknown_words_are_retried_in_lower_case(cls, retry):
    model = quick(cls, retry_lowercase=retry).fit(X, y)
    upper, lower, unknown = model.predict_proba([(flat([x, "c"]), flat(["d"])) for x in "Aaz"])
    assert not np.allclose(lower, unknown, atol=1e-5)
    np.testing.assert_allclose(upper, lower if retry else unknown, atol=1e-6)


@for_each
def test_batches_of_empty_arguments_train(cls):
    pairs = [("", ""), (flat(["a"]), "")] * 4
    model = quick(cls, share_encoder=False, batch_size=1, early_stopping=False, max_epochs=10)
    assert model.set_params(learning_rate=0.1).fit(pairs, y[:8]).score(pairs, y[:8]) == 1


@pytest.mark.parametrize(
    ("cls", "settings", "expected"),
    [
        (LSTMClassifier, {}, 4),
        (LSTMClassifier, {"max_length": 4}, 3),
        (LSTMClassifier, {"pooling": "mean"}, 1),
        (TreeLSTMClassifier, {}, 7),
        (CNNClassifier, {"pooling": "sum"}, 4),
    ],
)
def test_the_scale_of_sums_comes_from_the_training_arguments(cls, settings, expected):
    pairs = [(flat(["a"] * 2), flat(["b"] * 6))] * 4
    model = quick(cls, **settings).fit(pairs, y[:4], X_val=X, y_val=y)
    assert model.scale_**2 == pytest.approx(expected)


@for_each
def test_it_stops_on_the_given_dev_set(cls):
    X_val, y_val = order_task(30, seed=3)
    model = quick(cls, max_epochs=4).fit(X, y, X_val=X_val, y_val=y_val)
    best = model.history_[model.best_epoch_ - 1]
    chosen = model.predict_proba(X_val)[np.arange(30), np.arange(30) % 2]
    assert best["dev_accuracy"] == pytest.approx(model.score(X_val, y_val))
    assert best["dev_loss"] == pytest.approx(-np.log(chosen).mean(), rel=1e-4)


@for_each
def test_a_search_reaches_the_vectors_and_the_encoder_follows_their_size(cls):
    model = quick(cls, vectors=SkipGram(epochs=1), encoder_size=None)
    grid = {"vectors__size": [5], "pooling": ["mean", "max"]}
    best = GridSearchCV(model, grid, cv=2, error_score="raise").fit(X, y).best_estimator_
    n_widths = len(getattr(best, "filter_widths", [1]))
    assert best.vectors_.size == 5
    assert best.weights_["head.weights.0"].shape == (2 * 5 * n_widths, 16)


@for_each
def test_neither_the_table_nor_all_the_tokens_vectors_are_copied(cls):
    words = [f"w{i}" for i in range(5_000)]
    vectors = WordVectors(words, np.random.default_rng(0).normal(size=(len(words), 1_000)))
    pairs = [(flat(words[i : i + 5]), flat(words[i + 5 : i + 10])) for i in range(0, 5_000, 10)]
    quick(cls).fit(X, y)  # The first fit imports parts of torch.
    model = quick(cls, vectors=vectors, max_epochs=1, encoder_size=2)
    tracemalloc.start()
    model.fit(pairs, ["x", "y"] * 250)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.vectors_ is vectors
    assert peak < vectors.matrix.nbytes / 4


@pytest.mark.parametrize(
    ("cls", "setting"),
    [
        (LSTMClassifier, {"pooling": "first"}),
        (LSTMClassifier, {"num_layers": 0}),
        (LSTMClassifier, {"bidirectional": "yes"}),
        (LSTMClassifier, {"max_length": 0}),
        (TreeLSTMClassifier, {"encoder_size": 0}),
        (TreeLSTMClassifier, {"share_encoder": "no"}),
        (TreeLSTMClassifier, {"retry_lowercase": None}),
        (CNNClassifier, {"pooling": "last"}),
        (CNNClassifier, {"filter_widths": ()}),
        (CNNClassifier, {"filter_widths": (2, 0)}),
    ],
)
def test_bad_parameters_are_named(cls, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        quick(cls, **setting).fit(X, y)


@needs_cuda
@pytest.mark.parametrize(
    ("cls", "pooling"),
    [
        (cls, p)
        for cls in (LSTMClassifier, TreeLSTMClassifier, CNNClassifier)
        for p in cls._poolings
    ],
)
@pytest.mark.parametrize("shared", [True, False])
def test_cuda_trains_the_same_model_as_the_cpu(cls, pooling, shared):
    pairs, labels = [*X, ("", ""), (flat(["a"]), "")], [*y, *y[:2]]
    # Adagrad's first step is the gradient's sign, which rounding can turn.
    on_cpu = quick(cls, pooling=pooling, share_encoder=shared, dropout=0.0, optimizer="sgd")
    on_gpu = clone(on_cpu.set_params(learning_rate=0.1)).set_params(device="cuda")
    expected = on_cpu.fit(pairs, labels).predict_proba(pairs)
    np.testing.assert_allclose(on_gpu.fit(pairs, labels).predict_proba(pairs), expected, atol=2e-3)
    for name, weight in on_cpu.weights_.items():
        np.testing.assert_allclose(on_gpu.weights_[name], weight, atol=2e-3)


@needs_cuda
@for_each
def test_a_model_fitted_on_cuda_predicts_on_the_cpu(cls):
    model = quick(cls, device="cuda").fit(X, y)
    moved = pickle.loads(pickle.dumps(model)).set_params(device="cpu")
    np.testing.assert_allclose(moved.predict_proba(X), model.predict_proba(X), atol=2e-3)


@needs_cuda
@pytest.mark.parametrize("average", [True, False])
def test_copied_and_restored_lstm_weights_give_no_contiguity_warning_on_cuda(average, recwarn):
    model = quick(LSTMClassifier, device="cuda", bidirectional=True, num_layers=2, average=average)
    restored = pickle.loads(pickle.dumps(model.fit(X, y)))
    np.testing.assert_allclose(restored.predict_proba(X), model.predict_proba(X), atol=1e-5)
    assert [str(warning.message) for warning in recwarn] == []
