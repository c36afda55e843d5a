"""DeepCx on BECAUSE beside the lexicon baseline, in 5 folds by document.

With --options it compares settings instead, on documents held out of the first fold's training set.
Each fit has one thread, two run at once, and finished ones are kept in build/.
"""

import argparse
import statistics
import time
from collections import Counter
from pathlib import Path

import numpy as np
from _common import DATA, print_header, print_row
from joblib import Memory, Parallel, delayed
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GroupKFold, KFold

from sklearn_discourse import CausalInstance, DeepCxTagger
from sklearn_discourse.datasets import load_brat
from sklearn_discourse.metrics import causal_score

PARSER, ENCODER = "en_core_web_sm", "FacebookAI/roberta-base"
DEFAULT = DeepCxTagger(parser=PARSER)
NO_PARSE = [name for name in DEFAULT.features if name in ("words", "vectors", "history")]
memory = Memory(Path(__file__).parents[1] / "build" / "deepcx", verbose=0)


class LexiconTagger(BaseEstimator):
    """Tag the gapless word sequences that are connectives in a share of their training uses."""

    def __init__(self, least_share=0.3):
        self.least_share = least_share

    def fit(self, X, y):
        causal = Counter(
            lowered(sentence)[found.connective[0] : found.connective[-1] + 1]
            for sentence, instances in zip(X, y, strict=True)
            for found in instances
            if found.connective[-1] - found.connective[0] < len(found.connective)
        )
        self.sizes_ = sorted(set(map(len, causal)), reverse=True)
        uses = Counter(
            words[start : start + size]
            for words in map(lowered, X)
            for size in self.sizes_
            for start in range(len(words) - size + 1)
        )
        self.known_ = {words for words, n in causal.items() if n >= self.least_share * uses[words]}
        return self

    def predict(self, X):
        return [list(self._scan(lowered(sentence))) for sentence in X]

    def _scan(self, words):
        start = 0
        while start < len(words):
            candidates = (words[start : start + size] for size in self.sizes_)
            size = len(next((each for each in candidates if each in self.known_), ()))
            if size:
                yield CausalInstance(range(start, start + size))
            start += size or 1


def lowered(sentence):
    return tuple(token.lower() for token in sentence.tokens)


def changed(**params):
    return clone(DEFAULT).set_params(**params)


SYSTEMS = {
    "lexicon": LexiconTagger(),
    "no-parse": DeepCxTagger(features=NO_PARSE),
    "default": DEFAULT,
    "encoder": changed(encoder=ENCODER),
    "published": DeepCxTagger.published(parser=PARSER),
}
OPTIONS = {
    "default": DEFAULT,
}


@memory.cache
def fit_and_predict(model, train, test):
    corpus = load_brat(DATA / "because")
    start = time.process_time()
    model.fit(corpus.data[train], corpus.target[train])
    seconds = time.process_time() - start
    return list(model.predict(corpus.data[test])), seconds


def seeded(model, n_seeds):
    if not isinstance(model, DeepCxTagger):
        return [model]
    return [clone(model).set_params(random_state=seed) for seed in range(n_seeds)]


def summary(shares):
    spread = f" ± {100 * statistics.stdev(shares):.1f}" if len(shares) > 1 else ""
    return f"{100 * statistics.mean(shares):.1f}{spread}"


def report(models, corpus, folds, n_seeds):
    """Print scores from counts pooled over the folds, as their mean and spread over seeds."""
    fits = Parallel(n_jobs=2, return_as="generator")(
        delayed(fit_and_predict)(each, *fold)
        for model in models.values()
        for each in seeded(model, n_seeds)
        for fold in folds
    )
    gold = corpus[np.concatenate([test for _, test in folds])]
    roles = [f"{role} {what}" for role in ("Cause", "Effect") for what in ("F1", "partial", "J")]
    print_header("System", "P", "R", "F1", *roles, "Seconds a fit")
    for name, model in models.items():
        runs = [[next(fits) for _ in folds] for _ in seeded(model, n_seeds)]
        found = [[row for rows, _ in run for row in rows] for run in runs]
        exact = [causal_score(gold, each) for each in found]
        partial = [causal_score(gold, each, match="partial") for each in found]
        columns = [[getattr(s.connective, m) for s in exact] for m in ("precision", "recall", "f1")]
        for role in "cause", "effect":
            for scores, measure in (exact, "f1"), (partial, "f1"), (exact, "jaccard"):
                columns.append([getattr(getattr(score, role), measure) for score in scores])
        seconds = [each for run in runs for _, each in run]
        print_row(
            name, *map(summary, columns), f"{np.mean(seconds):.0f}, at most {max(seconds):.0f}"
        )


def main(options):
    corpus = load_brat(DATA / "because")
    folds = list(GroupKFold(5).split(corpus.data, groups=corpus.groups))
    models = {name: SYSTEMS[name] for name in options.systems}
    if options.sentence_folds:
        folds = list(KFold(20, shuffle=True, random_state=0).split(corpus.data))
    if options.options:
        rows, _ = folds[0]
        train, dev = next(GroupKFold(4).split(rows, groups=corpus.groups[rows]))
        models, folds = {"lexicon": LexiconTagger()} | OPTIONS, [(rows[train], rows[dev])]
    report(models, corpus, folds[: options.folds], options.seeds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS)[:4])
    parser.add_argument("--sentence-folds", action="store_true", help="the paper's 20 folds")
    parser.add_argument("--options", action="store_true")
    parser.add_argument("--folds", type=int, help="run only the first so many")
    parser.add_argument("--seeds", type=int, default=2)
    main(parser.parse_args())
