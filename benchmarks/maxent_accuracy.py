"""Accuracy of MaxEntClassifier. Name the parts to run, or run all: gum, variants, ted."""

import sys
from functools import partial

import numpy as np
from _common import DATA, mean_and_spread, print_header, print_row
from nltk import Tree
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, ParameterGrid, cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_discourse import (
    BrownPairs,
    DependencyRules,
    MaxEntClassifier,
    ProductionRules,
    SyntaxParser,
)
from sklearn_discourse.datasets import load_gum, load_pdtb

WORDS, BROWN, TREES, ARCS = "word_pairs", "brown_pairs", "production_rules", "dependency_rules"
PENALTIES = [0.03, 0.1, 0.3]
GRID = {"k": [500, 2_000, 10_000], "C": PENALTIES}


def productions(argument):
    trees = map(Tree.fromstring, argument.trees)
    return {str(rule) for tree in trees for rule in tree.productions()}


def arcs(argument):
    words = dict(enumerate(argument.tokens))
    return {f"{name} {words.get(head)} {words[own]}" for name, head, own in argument.dependencies}


def stock_features(families, pair):
    if WORDS in families:
        yield from (f"{a} {b}" for a in pair[0].tokens for b in pair[1].tokens)
    for family, rules in (TREES, productions), (ARCS, arcs):
        if family in families:
            first, second = map(rules, pair)
            for mark, marked in enumerate([first, second, first & second]):
                yield from (f"{mark} {rule}" for rule in marked)


def stock_vectorizer(families):
    return CountVectorizer(analyzer=partial(stock_features, families), binary=True, min_df=2)


def tune(model, grid, splits):
    """Return the settings that do best on dev, and their accuracy as "dev / test"."""
    train, dev, test = splits
    fits = [(clone(model).set_params(**each).fit(*train), each) for each in ParameterGrid(grid)]
    best, settings = max(fits, key=lambda fit: fit[0].score(*dev))
    named = ", ".join(f"{name}={value}" for name, value in settings.items())
    return named, f"{100 * best.score(*dev):.1f} / {100 * best.score(*test):.1f}"


def tune_stock(families, splits):
    vectorizer = stock_vectorizer(families).fit(splits[0][0])
    matrices = [(vectorizer.transform(X), y) for X, y in splits]
    return tune(LogisticRegression(max_iter=1000), {"C": PENALTIES}, matrices)[1]


def gum_splits():
    corpus = load_gum(DATA / "gum", split=["train", "dev", "test"])
    parts = (corpus[corpus.splits == name] for name in ("train", "dev", "test"))
    return [(part.data, part.target) for part in parts]


def gum():
    splits = gum_splits()
    print_header("Features", "Chosen on dev", "Tuned", "Defaults", "Stock")
    print_row("most frequent sense", *tune(DummyClassifier(), {}, splits), "", "")
    three = [WORDS, TREES, ARCS]
    for families in [WORDS], [BROWN], [TREES], [ARCS], three, [*three, BROWN]:
        model = MaxEntClassifier(families)
        stock = "" if BROWN in families else tune_stock(families, splits)
        print_row(
            ", ".join(families), *tune(model, GRID, splits), tune(model, {}, splits)[1], stock
        )


def variants():
    splits = gum_splits()
    print_header("Family, with the default k and C", "Dev / test")
    for family in (
        ProductionRules(),
        ProductionRules(combine="pairs"),
        ProductionRules(lexical=False),
        ProductionRules(function_tags=True),
        DependencyRules(),
        DependencyRules(combine="pairs"),
        DependencyRules(form="heads"),
        BrownPairs(),
        BrownPairs(prefix_lengths=(6, None)),
    ):
        print_row(f"`{family}`", tune(MaxEntClassifier([("only", family)]), {}, splits)[1])
    parsed = make_pipeline(SyntaxParser(overwrite=True), MaxEntClassifier(ARCS))
    print_row("`DependencyRules()` on spaCy's parses", tune(parsed, {}, splits)[1])


def ted():
    corpus = load_pdtb(DATA / "ted_zh/Ann16/tokens", DATA / "ted_zh/Raw16/tokens")
    X = SyntaxParser().fit_transform(corpus.data)

    def score(model):
        folds = {"cv": GroupKFold(7), "groups": corpus.groups, "error_score": "raise"}
        return mean_and_spread(cross_val_score(model, X, corpus.target, **folds))

    print(f"\n{len(corpus):,} relations, {len(np.unique(corpus.target))} senses")
    print_header("Features", "Defaults", "Stock")
    print_row("most frequent sense", score(DummyClassifier()), "")
    for families in [WORDS], [BROWN], [ARCS], [WORDS, BROWN, ARCS]:
        stock = make_pipeline(stock_vectorizer(families), LogisticRegression(C=0.1, max_iter=1000))
        ours = score(MaxEntClassifier(families))
        print_row(", ".join(families), ours, "" if BROWN in families else score(stock))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gum, variants, ted)}
    for name in sys.argv[1:] or parts:
        parts[name]()
