import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.special import softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_discourse import FeedforwardClassifier
from sklearn_discourse.neural._head import Head, hinge

X = np.random.default_rng(0).normal(scale=3, size=(40, 5)).astype(np.float32)
y = np.arange(40) % 3


def no_minibatch_learner_can_pass(estimator):
    reason = "repeating a row changes the batches, and weighting it does not"
    return {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }


@pytest.mark.filterwarnings("ignore:.*too few to hold any back")
@parametrize_with_checks(
    [FeedforwardClassifier()], expected_failed_checks=no_minibatch_learner_can_pass
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("sizes", [(), (4,), 4, (6, 5, 4, 3, 2)])
def test_probabilities_follow_the_equations(sizes):
    net = FeedforwardClassifier(sizes, max_epochs=2, dropout=0.5, random_state=0).fit(X, y)
    values = X / max(np.sqrt(np.mean(X**2)), 1)
    for depth in range(np.size(sizes) + 1):
        inputs = np.tanh(values) if depth else values
        values = inputs @ net.weights_[f"weights.{depth}"] + net.weights_[f"biases.{depth}"]
    np.testing.assert_allclose(net.predict_proba(X), softmax(values, axis=1), atol=1e-6)


def test_glorot_initialisation():
    head = Head(600, [300], 11, dropout=0)
    for weight, bias in zip(head.weights, head.biases, strict=True):
        assert weight.abs().max().item() == pytest.approx((6 / sum(weight.shape)) ** 0.5, rel=0.01)
        assert not bias.any()


def test_hinge_loss_is_the_shortfall_against_the_best_rival():
    scores = torch.tensor([[3.0, 1.0, 0.0], [1.0, 0.75, 0.5], [0.0, 2.0, 1.0]])
    assert hinge(scores, torch.tensor([0, 0, 0])).tolist() == [0, 0.75, 3]


def test_sparse_and_dense_input_give_one_model():
    dense, from_sparse = (
        FeedforwardClassifier(max_epochs=2, random_state=0).fit(data, y).predict_proba(data)
        for data in (X, sparse.coo_array(X))
    )
    np.testing.assert_allclose(from_sparse, dense, atol=1e-5)
