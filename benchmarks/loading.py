"""Time and peak memory of loading corpora, beside the stock recipes.

The CoNLL folders repeat the one public CDTB document under new names. The stock recipes do less
than the loaders: they read words and whole-sentence parses, and cut nothing to the arguments.
"""

import json
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import conllu
from _common import DATA, IS_QUICK, print_header, print_row
from nltk import Tree

from sklearn_discourse.datasets import load_conll, load_gum

CDTB_COPIES = 167  # of 33 relations each: CDTB 0.5 has about 5,500


def write_conll_folder(folder, copies):
    trial = DATA / "conll16_zh_trial"
    relations = (trial / "relations.json").read_text(encoding="utf-8").strip()
    (parse,) = json.loads((trial / "parses.json").read_text(encoding="utf-8")).values()
    names = [f"chtb_{number:04}" for number in range(copies)]
    with (folder / "relations.json").open("w", encoding="utf-8") as file:
        file.writelines(relations.replace("chtb_0001", name) + "\n" for name in names)
    written = json.dumps(parse)
    with (folder / "parses.json").open("w", encoding="utf-8") as file:
        file.writelines(f'{"," if n else "{"}"{name}": {written}' for n, name in enumerate(names))
        file.write("}")


def stock_conll(folder):
    parses = json.loads((folder / "parses.json").read_text(encoding="utf-8"))
    trees = {
        name: [Tree.fromstring(sentence["parsetree"]) for sentence in document["sentences"]]
        for name, document in parses.items()
    }

    def argument(name, tokens):
        words = [parses[name]["sentences"][s]["words"][i][0] for *_, s, i in tokens]
        return words, [trees[name][s] for s in sorted({token[3] for token in tokens})]

    with (folder / "relations.json").open(encoding="utf-8") as file:
        return [
            [argument(relation["DocID"], relation[side]["TokenList"]) for side in ("Arg1", "Arg2")]
            for relation in map(json.loads, file)
            if relation["Type"] != "Explicit"
        ]


def stock_gum(root):
    def read(name):
        return (root / name).read_text(encoding="utf-8")

    rows = []
    for gold in sorted(root.glob("rst/gdtb/pdtb/gold/00/*")):
        text = read(f"rst/gdtb/pdtb/raw/00/{gold.name}")
        sentences = conllu.parse(read(f"dep/{gold.name}.conllu"))
        trees = list(map(Tree.fromstring, read(f"const/{gold.name}.ptb").strip().split("\n\n")))
        for fields in (line.split("|") for line in read(gold).splitlines()):
            if fields[0] == "Implicit":
                spans = [[span.split("..") for span in fields[i].split(";")] for i in (14, 20)]
                pair = [" ".join(text[int(a) : int(b)] for a, b in each) for each in spans]
                rows.append((pair, sentences, trees))
    return rows


def peak_so_far():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def run(recipe, path):
    warnings.filterwarnings("ignore", "Relations kept from")
    before, start = peak_so_far(), time.process_time()
    rows = recipe(path)
    return time.process_time() - start, peak_so_far() - before, len(rows)


def measure(recipe, path):
    """Run in a new process, as peak memory never falls."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(run, recipe, path).result()


def compare(name, ours, stock, path):
    seconds, megabytes, rows = measure(ours, path)
    stock_seconds, stock_megabytes, _ = measure(stock, path)
    print_row(
        name,
        f"{rows:,}",
        f"{seconds:.1f}",
        f"{stock_seconds:.1f}",
        f"{seconds / stock_seconds:.2f}",
        f"{megabytes:,.0f}",
        f"{stock_megabytes:,.0f}",
        f"{megabytes / stock_megabytes:.2f}",
    )


def main():
    print_header("Corpus", "Rows", "Seconds", "Stock", "Ratio", "Peak MB", "Stock", "Ratio")
    compare("GUM", load_gum, stock_gum, DATA / "gum")
    sizes = [("CoNLL, CDTB's size", 1), ("CoNLL, ten times that", 10)]
    for name, times in sizes[:1] if IS_QUICK else sizes:
        with TemporaryDirectory() as folder:
            write_conll_folder(Path(folder), times * CDTB_COPIES)
            compare(name, load_conll, stock_conll, Path(folder))


if __name__ == "__main__":
    main()
