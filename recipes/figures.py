"""The figures on a parser's card, as Markdown tables."""

import numpy as np

from benchmarks._common import print_header, print_row
from recipes.baseline import ConnectiveList
from recipes.corpora import OPEN_GENRES, genre_of, gum, model_labelled, open_gum, talks
from sklearn_discourse import Document
from sklearn_discourse.metrics import calibration_error, parser_errors, parser_score

COLUMNS = "Connectives", "Relations, partial", "Relations, exact", "Calibration error"
_TYPES = "Explicit", "AltLex", "Implicit", "EntRel", "Hypophora"


def percent(share):
    return f"{100 * share:.1f}"


def f1_scores(gold, found):
    """Return the F1 of explicit connectives, and of whole relations with a second-level sense."""
    exact, partial = (parser_score(gold, found, match=m, level=2).f1 for m in ("exact", "partial"))
    return exact["explicit", "connective"], partial["all", "relation"], exact["all", "relation"]


def confidence_error(gold, found):
    """Return the expected calibration error of the relations' confidences."""
    errors = parser_errors(gold, found).query("error != 'missed'")
    # Every relation is a claim to be right, so all the probability is given to that label.
    claims = errors["confidence"].to_numpy(float)[:, None]
    return calibration_error((errors["error"] == "none").to_numpy(), claims, labels=[True])


def cells(gold, found):
    return *map(percent, f1_scores(gold, found)), f"{confidence_error(gold, found):.3f}"


def listed(train, documents):
    """Return what a list of the training documents' connectives finds."""
    found = ConnectiveList().fit(*zip(*train, strict=True)).predict(documents)
    return np.fromiter(found, dtype=object)


def columns(corpus):
    documents, gold = zip(*corpus, strict=True)
    return list(documents), np.fromiter(gold, dtype=object)


def report_types(gold, found, baseline):
    """Print the F1 by partial match among the relations of each type."""

    def score(predicted, kind):
        sides = ([[r for r in row if r.type == kind] for row in side] for side in (gold, predicted))
        return parser_score(*sides, match="partial", level=2).loc["all", "relation"]

    print_header("Type", "Annotated", "Precision", "Recall", "F1", "F1 of the list")
    for kind in _TYPES:
        ours, theirs = score(found, kind), score(baseline, kind)
        shares = ours.precision, ours.recall, ours.f1, theirs.f1
        print_row(kind, int(ours.n_gold), *map(percent, shares))


def report_english(parser, split):
    documents, gold = columns(gum(split))
    found, baseline = parser.predict(documents), listed(open_gum("train"), documents)
    raw = parser.predict([Document(each.text, language="en") for each in documents])
    genres = np.array([genre_of(each.name) for each in documents])
    is_seen = np.isin(genres, [*OPEN_GENRES, "speech"])
    print_header(f"GUM {split}", *COLUMNS)
    print_row("all", *cells(gold, found))
    print_row("all, from raw text", *cells(gold, raw))
    print_row("genres of its human labels", *cells(gold[is_seen], found[is_seen]))
    print_row("other genres", *cells(gold[~is_seen], found[~is_seen]))
    print_row("all, by a list of connectives", *map(percent, f1_scores(gold, baseline)), "")
    report_types(gold, found, baseline)
    print_header("Genre", "Relations, partial", "The list")
    for genre in sorted(set(genres)):
        rows = genres == genre
        print_row(
            genre, *(percent(f1_scores(gold[rows], each[rows])[1]) for each in (found, baseline))
        )


def report_chinese(parser, split):
    documents, gold = columns(talks(split))
    found, baseline = parser.predict(documents), listed(model_labelled("zh"), documents)
    print_header(f"Talks, {split}", *COLUMNS)
    print_row("the parser", *cells(gold, found))
    print_row("a list of connectives", *map(percent, f1_scores(gold, baseline)), "")
    report_types(gold, found, baseline)
