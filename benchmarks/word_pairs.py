"""WordPairs beside DictVectorizer, at the size of the Chinese Discourse Treebank and ten times it.

The rows are arguments of GUM, paired at random. Each recipe runs in a fresh process, and its memory
is the growth of that process's peak: tracing every allocation would slow the stock recipe tenfold.
"""

import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from _common import DATA, IS_QUICK, print_header, print_row
from sklearn.feature_extraction import DictVectorizer

from sklearn_discourse import WordPairs
from sklearn_discourse.datasets import load_gum

SIZES = 16_946, 169_460


def ours(pairs):
    return WordPairs().fit_transform(pairs)


def stock(pairs):
    rows = ({f"{a} | {b}": 1.0 for a in one.tokens for b in two.tokens} for one, two in pairs)
    # Its leanest settings: a NumPy dtype would make an object of every value.
    return DictVectorizer(dtype=float, sort=False).fit_transform(rows)


def peak_resident_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(recipe, pairs):
    before, start = peak_resident_megabytes(), time.process_time()
    matrix = recipe(pairs)
    seconds = time.process_time() - start
    return seconds, peak_resident_megabytes() - before, (matrix.shape[1], matrix.nnz)


def in_fresh_process(recipe, pairs):
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(measure, recipe, pairs).result()


def main():
    arguments = load_gum(DATA / "gum", types="all").data.ravel().tolist()
    rng = random.Random(0)
    print_header("Relations", "Features", "Ones", "Ours", "Stock", "Speed", "Memory")
    for size in SIZES[:1] if IS_QUICK else SIZES:
        pairs = [rng.sample(arguments, 2) for _ in range(size)]
        seconds, megabytes, counts = in_fresh_process(ours, pairs)
        stock_seconds, stock_megabytes, stock_counts = in_fresh_process(stock, pairs)
        assert counts == stock_counts
        print_row(
            *(f"{number:,}" for number in (size, *counts)),
            f"{seconds:.1f} s, {megabytes:,.0f} MB",
            f"{stock_seconds:.1f} s, {stock_megabytes:,.0f} MB",
            f"{stock_seconds / seconds:.1f}×",
            f"{megabytes / stock_megabytes:.2f}×",
        )


if __name__ == "__main__":
    main()
