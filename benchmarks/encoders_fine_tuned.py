"""Accuracy of TransformerClassifier on GUM: two seeds on test, or with --options its aids on dev.

Each fit has one thread, two run at once, and finished ones are not run again.
"""

import math

import numpy as np
import torch
from _common import DATA, print_header, print_row
from _encoders import (
    ENGLISH,
    build_folder,
    gum_splits,
    keep_freed_memory,
    make_parser,
    percent,
)
from sklearn.metrics import log_loss

from sklearn_discourse import TransformerClassifier
from sklearn_discourse.datasets import load_gum
from sklearn_discourse.study import compare

AIDS = "extra_rows", "connective_start", "top_level_loss"
# A sixth of the default's cost. Few layers and steps need a higher rate to get anywhere.
CHEAP = {"top_layers": 2, "max_epochs": 2, "learning_rate": 2e-4, "early_stopping": False}


class WithTopLevelLoss(TransformerClassifier):
    """Adds half the loss on a label's part before its first dot. On dev, that does not help."""

    def _make_criterion(self):
        criterion = super()._make_criterion()
        tops = np.array([label.partition(".")[0] for label in self.classes_])
        is_other_class = torch.from_numpy(tops[:, None] != tops)

        def loss(scores, targets):
            own = scores.masked_fill(is_other_class.to(scores.device)[targets], -torch.inf)
            return criterion(scores, targets) + 0.5 * (scores.logsumexp(1) - own.logsumexp(1))

        return loss


def make_model(options, aids, **settings):
    settings["connective_start"] = "connective_start" in aids
    if "extra_rows" in aids:
        both = load_gum(DATA / "gum", split="train", types=["Implicit", "Explicit"])
        settings["extra_rows"] = both[: len(both) // 5] if options.smoke else both
    given = {name: getattr(options, name) for name in ("top_layers", "max_epochs", "learning_rate")}
    settings |= {name: value for name, value in given.items() if value is not None}
    classifier = WithTopLevelLoss if "top_level_loss" in aids else TransformerClassifier
    return classifier(options.smoke or ENGLISH, n_threads=1, verbose=True, **settings)


def run(models, train, options, folder, **arguments):
    out = build_folder(options) / folder
    return compare(models, train, seeds=options.seeds, n_jobs=options.jobs, out=out, **arguments)


def judge_aids(options):
    train, dev, _ = gum_splits(options)
    models = {aid: make_model(options, [aid], **CHEAP) for aid in AIDS}
    models["none"] = make_model(options, [], **CHEAP)
    table = run(models, train, options, "aids", test=dev, scoring=gold_log_probability).table
    print_header("Aid", "Dev accuracy", "Macro F1", "Log loss", "p against the best", "Minutes")
    for name, row in table.drop("majority").iterrows():
        scores = percent(row.accuracy), percent(row.macro_f1), f"{-row.score:.3f}"
        p_value = "" if math.isnan(row.p_value) else f"{row.p_value:.2f}"
        print_row(name, *scores, p_value, f"{row.fit_time / 60:.1f}")


def gold_log_probability(model, X, y):
    """Like "neg_log_loss", which refuses a dev set that lacks one of the senses."""
    return -log_loss(y, model.predict_proba(X), labels=model.classes_)


def test(options):
    train, dev, test = gum_splits(options)
    models = {"fine-tuned": make_model(options, options.aids)}
    result = run(models, train, options, "fine-tuned", dev=dev, test=test)
    print_header("Model", "Dev", "Test", "95% interval", "Macro F1", "Minutes a fit")
    for name, row in result.table.iterrows():
        spread = "" if math.isnan(row.accuracy_std) else f" ± {percent(row.accuracy_std)}"
        accuracies = percent(row.dev_accuracy), percent(row.accuracy) + spread
        interval = f"{percent(row.ci_low)} to {percent(row.ci_high)}"
        print_row(name, *accuracies, interval, percent(row.macro_f1), f"{row.fit_time / 60:.1f}")


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--options", action="store_true", help=f"compare the aids, with {CHEAP}")
    parser.add_argument(
        "--aids", nargs="*", choices=AIDS, default=["connective_start"], help="use these on test"
    )
    parser.add_argument("--top-layers", type=int)
    parser.add_argument("--max-epochs", type=int)
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--seeds", type=int, help="by default 2, or 1 with --options")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    options.seeds = options.seeds or (1 if options.options else 2)
    keep_freed_memory()
    (judge_aids if options.options else test)(options)
