"""Build and measure the ready model multi, in about 30 minutes on one core."""

import numpy as np

from benchmarks._common import print_header, print_row
from recipes.corpora import (
    MDB_LANGUAGES,
    gum,
    model_labelled,
    open_gum,
    talks,
    ted_mdb,
    written_relations,
)
from recipes.figures import COLUMNS, columns, confidence_error, f1_scores, listed, percent
from recipes.stages import XLM_ROBERTA, lower_confidence, ship_parser, split_off, train
from sklearn_discourse import DiscourseParser

OTHERS = ["de", "es", "fr", "it", "nl", "pl", "pt", "ru", "tr"]


def build():
    """Train on all the labels, and end on a mixture that English does not outweigh."""
    others, held = split_off([each for code in OTHERS for each in model_labelled(code)], 20)
    chinese = model_labelled("zh") + written_relations("zh")
    english = model_labelled("en") + open_gum("train") + written_relations("en")
    parser = DiscourseParser(XLM_ROBERTA[0], hidden_size=192, precision="int8", random_state=0)
    settings = {"max_epochs": 3, "batch_size": 16, "learning_rate": 0.004, "dropout": 0.15}
    parser = train("multi/labelled", parser, english + chinese + others * 2, held, **settings)
    mixture = others + chinese[::3] + open_gum("train") + written_relations("en")[::4]
    settings = {"max_epochs": 1, "learning_rate": 0.001, "dropout": 0.2}
    return train("multi/balanced", parser, mixture, held, **settings)


def report(parser):
    tests = {name: (code, ted_mdb(code)) for code, name in MDB_LANGUAGES.items()}
    tests |= {"English": ("en", gum("test")), "Chinese": ("zh", talks("test"))}
    print_header("Language", *COLUMNS, "The list: connectives", "The list: partial")
    rows = []
    for name, (code, corpus) in tests.items():
        documents, gold = columns(corpus)
        found, baseline = parser.predict(documents), listed(model_labelled(code), documents)
        rows.append(
            [*f1_scores(gold, found), confidence_error(gold, found), *f1_scores(gold, baseline)[:2]]
        )
        print_figures(name, rows[-1])
        if len(rows) == len(MDB_LANGUAGES):
            print_figures("the mean of these four", np.mean(rows, axis=0))


def print_figures(name, figures):
    print_row(name, *map(percent, figures[:3]), f"{figures[3]:.3f}", *map(percent, figures[4:]))


if __name__ == "__main__":
    parser, summary = lower_confidence(build(), 0.9), "One parser for eleven languages"
    report(
        ship_parser(parser, "multi", summary, ["en", "zh", *OTHERS], XLM_ROBERTA, (0.1, 0.17, 0.55))
    )
