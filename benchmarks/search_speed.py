"""A 7-fold search over pooling and hidden layers, beside the same on stock gensim and skorch.

Both sides use the same rows, folds, word2vec settings, network, optimiser and stopping rule.
"""

import time
from itertools import pairwise

import numpy as np
import torch
from _common import DATA, print_header, print_row
from gensim.models import Word2Vec
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder
from skorch import NeuralNetClassifier
from skorch.callbacks import EarlyStopping
from skorch.dataset import ValidSplit
from torch import nn

from sklearn_discourse import ArgumentPooler, FeedforwardClassifier, SkipGram
from sklearn_discourse.datasets import load_pdtb

WORD2VEC = {"window": 2, "min_count": 1, "sample": 0, "epochs": 20}
POOLINGS, LAYERS = ["sum", "mean", "max"], [(), (300,), (300, 300)]
NET = FeedforwardClassifier(learning_rate=0.003, dropout=0, average=False, random_state=0)


class StockPooler(TransformerMixin, BaseEstimator):
    def __init__(self, pooling="sum"):
        self.pooling = pooling

    def fit(self, X, y=None):
        sentences = [tokens for pair in X for tokens in pair]
        self.kv_ = Word2Vec(sentences, vector_size=100, sg=1, seed=0, workers=1, **WORD2VEC).wv
        return self

    def transform(self, X):
        kv, pool, unknown = self.kv_, getattr(np, self.pooling), np.zeros(100, np.float32)
        pooled = [
            pool([kv[word] if word in kv else unknown for word in tokens], axis=0)  # noqa: SIM401
            for pair in X
            for tokens in pair
        ]
        return np.reshape(pooled, (len(X), -1))


class StockModule(nn.Sequential):
    def __init__(self, sizes=(), n_classes=4):
        torch.manual_seed(0)
        linear = [nn.Linear(*shape) for shape in pairwise([200, *sizes, n_classes])]
        super().__init__(*[part for layer in linear for part in (layer, nn.Tanh())][:-1])


def main():
    torch.set_num_threads(1)
    ted = load_pdtb(DATA / "ted_zh", scheme="top")
    X = [[list(argument.tokens) for argument in pair] for pair in ted.data]
    y = LabelEncoder().fit_transform(ted.target)
    stock_net = NeuralNetClassifier(
        StockModule,
        criterion=nn.CrossEntropyLoss,
        optimizer=torch.optim.Adagrad,
        lr=NET.learning_rate,
        batch_size=NET.batch_size,
        max_epochs=NET.max_epochs,
        iterator_train__shuffle=True,
        train_split=ValidSplit(NET.validation_fraction, stratified=True, random_state=0),
        callbacks=[EarlyStopping("valid_acc", NET.patience, lower_is_better=False, load_best=True)],
        verbose=0,
    )
    searches = {
        "stock": (StockPooler(), stock_net, "net__module__sizes"),
        "ours": (ArgumentPooler(SkipGram(**WORD2VEC)), NET, "net__hidden_layer_sizes"),
    }
    print_header("Search", "Seconds", "Speed", "Best accuracy", "Mean over the grid")
    seconds = {}
    for name, (pooler, net, layers) in searches.items():
        model = Pipeline([("pool", pooler), ("net", net)])
        grid = {"pool__pooling": POOLINGS, layers: LAYERS}
        search = GridSearchCV(model, grid, cv=GroupKFold(7), error_score="raise")
        start = time.process_time()
        search.fit(X, y, groups=ted.groups)
        seconds[name] = time.process_time() - start
        scores = 100 * search.cv_results_["mean_test_score"]
        speed = f"{seconds['stock'] / seconds[name]:.1f}×"
        print_row(
            name, f"{seconds[name]:.0f}", speed, f"{scores.max():.1f}", f"{scores.mean():.1f}"
        )


if __name__ == "__main__":
    main()
