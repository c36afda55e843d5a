"""Accuracy of TransformerClassifier on GUM: its aids on dev, then the best of them on test.

Finished fits are not run again, so the winner's first seed costs nothing more.
"""

import math

from _common import DATA, print_header, print_row
from _encoders import (
    ENGLISH,
    build_folder,
    gum_splits,
    keep_freed_memory,
    make_parser,
    percent,
)

from sklearn_discourse import TransformerClassifier
from sklearn_discourse.datasets import load_gum
from sklearn_discourse.study import compare

SETTINGS = "top_layers", "max_epochs", "learning_rate"


def candidates(options):
    """The slowest comes first, so that no worker is left with it at the end."""
    both = load_gum(DATA / "gum", split="train", types=["Implicit", "Explicit"])
    start = {"connective_start": True}
    aids = {
        "connective start, extra rows": start
        | {"extra_rows": both[:2000] if options.smoke else both},
        "connective start, top level": start | {"top_level_weight": 0.5},
        "connective start": start,
        "no aid": {},
    }
    given = {name: value for name in SETTINGS if (value := getattr(options, name)) is not None}
    return {
        name: TransformerClassifier(options.smoke or ENGLISH, verbose=True, **given, **aid)
        for name, aid in aids.items()
    }


def main(options):
    train, dev, test = gum_splits(options)
    models = candidates(options)
    shared = {"dev": dev, "test": test, "out": build_folder(options) / "fine-tuned"}

    table = compare(models, train, n_jobs=options.jobs, **shared).table.loc[list(models)]
    print_header("Aids", "Dev accuracy", "Minutes a fit")
    for name, row in table.iterrows():
        print_row(name, percent(row.dev_accuracy), f"{row.fit_time / 60:.0f}")

    best = table.dev_accuracy.idxmax()
    winner = {"fine-tuned": models[best]}
    jobs = min(options.jobs, max(options.seeds - 1, 1))
    row = compare(winner, train, seeds=options.seeds, n_jobs=jobs, **shared).table.loc["fine-tuned"]
    spread = "" if math.isnan(row.accuracy_std) else f" ± {percent(row.accuracy_std)}"
    interval = f"{percent(row.ci_low)} to {percent(row.ci_high)}"
    print_header("Best on dev", "Dev", "Test", "95% interval", "Macro F1")
    accuracies = percent(row.dev_accuracy), percent(row.accuracy) + spread
    print_row(best, *accuracies, interval, percent(row.macro_f1))


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--top-layers", type=int)
    parser.add_argument("--max-epochs", type=int)
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=2)
    keep_freed_memory()
    main(parser.parse_args())
