"""Peak memory and time of ``sklearn-discourse predict`` as a CSV table grows to a million pairs.

The stock recipe reads the table with pandas, calls ``predict_proba`` and writes with ``to_csv``.
Each run is a new process. Every argument is different, so no cache can stand in for the work.
The pairs are random words of the Chinese sample, without spaces.
"""

import csv
import os
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from _common import print_header, print_row

from sklearn_discourse.datasets import load_sample

WORDS_IN_ARGUMENT = 10
COMMAND = "from sklearn_discourse.cli import main; main()"
STOCK = """if True:
    import sys, pandas as pd, sklearn_discourse
    model, table = sklearn_discourse.load_model(sys.argv[1]), pd.read_csv(sys.argv[2])
    probabilities = model.predict_proba(table[["arg1", "arg2"]])
    table["predicted"] = model.classes_[probabilities.argmax(axis=1)]
    table[list(model.classes_)] = probabilities
    table.to_csv(sys.argv[3], index=False)
"""
RUNS = [("pandas", 50_000), ("pandas", 200_000)]
RUNS += [("predict", 50_000), ("predict", 200_000), ("predict", 1_000_000)]


def write_pairs(path, n_rows):
    rng = random.Random(0)
    words = [word for argument in load_sample("zh").data.flat for word in argument.tokens]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "arg1", "arg2"])
        for row in range(n_rows):
            sides = ("".join(rng.choices(words, k=WORDS_IN_ARGUMENT)) for _ in range(2))
            writer.writerow([row, *sides])


def measure(code, *arguments):
    """Run Python in a new process; return its peak resident megabytes and processor seconds."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        raise SystemExit(f"{command} failed.")
    return usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    ), usage.ru_utime + usage.ru_stime


def main():
    with TemporaryDirectory() as folder:
        model, pairs, out = (Path(folder, name) for name in ("model.skops", "in.csv", "out.csv"))
        measure(COMMAND, "train", "sample:zh", "--out", model, "--quiet")
        print_header("Recipe", "Pairs", "Peak MB", "Seconds")
        for recipe, n_rows in RUNS:
            write_pairs(pairs, n_rows)
            if recipe == "pandas":
                megabytes, seconds = measure(STOCK, model, pairs, out)
            else:
                megabytes, seconds = measure(COMMAND, "predict", model, pairs, "-o", out, "-q")
            with out.open("rb") as file:
                if sum(1 for _ in file) != n_rows + 1:
                    raise SystemExit(f"{recipe} lost rows.")
            print_row(recipe, f"{n_rows:,}", f"{megabytes:,.0f}", f"{seconds:.0f}")


if __name__ == "__main__":
    main()
