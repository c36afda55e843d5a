"""7-fold cross-validation on the CDTB trial document, and a grid search on Chinese TED talks."""

import time

import pandas as pd
from _common import DATA, SEEDS, mean_and_spread, print_header, print_row
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline

from sklearn_discourse import CBOW, ArgumentPooler, FeedforwardClassifier, SkipGram
from sklearn_discourse.datasets import load_conll, load_pdtb

model = Pipeline(
    [("pool", ArgumentPooler(SkipGram(size=250))), ("net", FeedforwardClassifier(random_state=0))]
)


def report(corpus, **folds):
    def accuracy(estimator):
        return cross_val_score(estimator, corpus.data, corpus.target, **folds).mean()

    scores = [accuracy(clone(model).set_params(net__random_state=seed)) for seed in SEEDS]
    print_header(f"{len(corpus)} rows", "Accuracy")
    print_row("majority", f"{100 * accuracy(DummyClassifier()):.1f}")
    print_row("feedforward, three seeds", mean_and_spread(scores))


report(load_conll(DATA / "conll16_zh_trial", types="Implicit"), cv=7)

ted = load_pdtb(DATA / "ted_zh", scheme="top")
grid = {
    "pool__vectors": [SkipGram(), CBOW()],
    "pool__vectors__size": [100, 250],
    "pool__pooling": ["sum", "max"],
    "net__hidden_layer_sizes": [(), (250, 250)],
}
start = time.perf_counter()
search = GridSearchCV(model, grid, cv=GroupKFold(7), n_jobs=2)
search.fit(ted.data, ted.target, groups=ted.groups)
print(f"\nThe search took {time.perf_counter() - start:.0f} s and chose {search.best_params_}.")
print(search.predict([("雨下了一整天", "比赛取消了")]))

cells = pd.DataFrame(search.cv_results_["params"]).astype(str)
cells["pool__vectors"] = cells["pool__vectors"].str.partition("(")[0]
cells["accuracy"] = 100 * search.cv_results_["mean_test_score"]
table = cells.pivot(index=list(grid)[:2], columns=list(grid)[2:], values="accuracy")
print_header("Vectors", *(", ".join(column) for column in table.columns))
for name, row in table.iterrows():
    print_row(", ".join(name), *(f"{score:.1f}" for score in row))

report(ted, cv=GroupKFold(7), groups=ted.groups, n_jobs=2)
