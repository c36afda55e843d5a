"""What held-out documents decide: when to stop, the confidence, and the thresholds."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from sklearn_discourse.metrics import right_relations
from sklearn_discourse.parser._candidates import SIGNALLED
from sklearn_discourse.parser._confidence import confidence_features
from sklearn_discourse.parser._model import Thresholds
from sklearn_discourse.parser._relations import to_relations
from sklearn_discourse.parser._running import Runner
from sklearn_discourse.parser._windows import Batch
from sklearn_discourse.parser.training._examples import Examples
from sklearn_discourse.text import Relation

# With fewer right or wrong relations, a fitted curve is worse than the plain product.
_FEWEST_EXAMPLES = 30
_WINDOWS_IN_A_BATCH = 32
# F1 is best at half of its own value, so a higher threshold could only come from noise.
_HIGHEST_THRESHOLD = 0.3
# A likely connective is worth showing even where its arguments or its sense are in doubt.
_HIGHEST_IF_SIGNALLED, _LOWEST_SIGNAL = 0.12, 0.45


class Outcomes(NamedTuple):
    """Every relation that a parser considers in some documents, and whether it is right."""

    confidences: np.ndarray
    features: np.ndarray
    is_signalled: np.ndarray
    is_right: np.ndarray
    #: How many annotated relations have signalling words, and how many do not.
    n_gold: tuple[int, int]

    @classmethod
    def of(cls, runner: Runner, examples: Examples) -> "Outcomes":
        """Parse windows that are prepared already."""
        rows = {window: row for row, some in enumerate(examples.windows_of) for window in some}
        predicted: list[list[Relation]] = [[] for _ in examples.annotated]
        columns = []
        for start in range(0, len(examples.windows), _WINDOWS_IN_A_BATCH):
            batch = Batch(examples.windows[start : start + _WINDOWS_IN_A_BATCH])
            found, sureness = runner.candidates(batch, Thresholds())
            for number, relation in to_relations(batch, found, runner.labels, sureness):
                predicted[rows[batch.windows[number]]].append(relation)
            parts = sureness, confidence_features(found), found.kinds == SIGNALLED
            columns.append([part[found.text_order()] for part in parts])
        gold = [relations for _, relations in examples.annotated]
        is_right = right_relations(gold, predicted, match="partial")
        signals = [bool(each.connective) for row in gold for each in row if each.type != "NoRel"]
        confidences, features, is_signalled = map(np.concatenate, zip(*columns, strict=True))
        n_gold = sum(signals), len(signals) - sum(signals)
        return cls(confidences, features, is_signalled, is_right, n_gold)

    def best_f1(self) -> float:
        """Return the F1 at the best threshold."""
        return self._best(np.ones_like(self.is_right), sum(self.n_gold))[0]

    def thresholds(self) -> list[float]:
        """Return the threshold with the best F1, lowered for a kind that it would harm."""
        overall = min(
            self._best(np.ones_like(self.is_right), sum(self.n_gold))[1], _HIGHEST_THRESHOLD
        )
        kinds = zip((self.is_signalled, ~self.is_signalled), self.n_gold, strict=True)
        signalled, other = (min(overall, self._best(rows, n)[1]) for rows, n in kinds)
        return list(Thresholds(min(signalled, _HIGHEST_IF_SIGNALLED), other, _LOWEST_SIGNAL))

    def highest_thresholds(self) -> list[float]:
        """Return the thresholds that leave a third of the annotated number, in each kind."""
        highest = []
        for rows, n_gold in zip((self.is_signalled, ~self.is_signalled), self.n_gold, strict=True):
            surest = np.sort(self.confidences[rows])[::-1][: -(-n_gold // 3)]
            highest.append(float(surest.min(initial=1.0)))
        return list(Thresholds(highest[0], highest[1], _LOWEST_SIGNAL))

    def calibration(self) -> np.ndarray | None:
        """Return the weights of a logistic regression, or None if there is too little to fit."""
        if min(self.is_right.sum(), (~self.is_right).sum()) < _FEWEST_EXAMPLES:
            return None
        regression = LogisticRegression(C=3, fit_intercept=False, max_iter=1000)
        return regression.fit(self.features, self.is_right).coef_[0]

    def _best(self, rows: np.ndarray, n_gold: int) -> tuple[float, float]:
        """Return the best F1 among some of the relations, and the threshold that gives it."""
        if not rows.any() or not n_gold:
            return 0.0, _HIGHEST_THRESHOLD
        order = np.argsort(-self.confidences[rows], kind="stable")
        f1 = 2 * np.cumsum(self.is_right[rows][order]) / (np.arange(1, len(order) + 1) + n_gold)
        # A few lucky hits at the top say little, so at least half the annotated number stays.
        fewest = min(n_gold // 2, len(order) - 1)
        last = fewest + f1[fewest:].argmax()
        return float(f1.max()), float(self.confidences[rows][order[last]])
