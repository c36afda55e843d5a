"""The ``evaluate`` command."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from sklearn_discourse.cli._causal import evaluate_tagger, read_brat
from sklearn_discourse.cli._models import is_tagger, open_model
from sklearn_discourse.cli._options import (
    BRAT_HELP,
    Reading,
    check_not_given,
    corpus_argument,
    corpus_options,
    json_option,
    read_corpus,
)
from sklearn_discourse.cli._output import echo_json, echo_table

if TYPE_CHECKING:
    from sklearn_discourse.datasets import Corpus

_MEASURES = ("precision", "recall", "f1")


@click.command(epilog=BRAT_HELP)
@click.argument("model_file", metavar="MODEL")
@corpus_argument
@click.option("--against", metavar="MODEL", help="Another model, to test the difference from.")
@click.option("--no-punctuation", is_flag=True, help="deepcx: ignore punctuation in arguments.")
@click.option(
    "--complete-only", is_flag=True, help="deepcx: score only instances with cause and effect."
)
@json_option
@corpus_options
def evaluate(
    model_file: str,
    paths: Sequence[str],
    against: str | None,
    no_punctuation: bool,
    complete_only: bool,
    as_json: bool,
    reading: Reading,
) -> None:
    """Score a saved model on a labelled corpus.

    A prediction is right if it is any of the relation's gold senses. A deepcx model gets the
    scores of its connectives and arguments.
    """
    from sklearn_discourse.metrics import bootstrap_test
    from sklearn_discourse.study._folds import FEWEST_DOCUMENTS

    models = {file: open_model(file) for file in (model_file, against) if file}
    if any(map(is_tagger, models.values())):
        check_not_given({"--against": against}, "deepcx")
        options = {"punctuation": not no_punctuation, "complete_only": complete_only}
        evaluate_tagger(models[model_file], read_brat(paths, reading), as_json, **options)
        return
    flags = {"--no-punctuation": no_punctuation, "--complete-only": complete_only}
    check_not_given(flags, "a sense model")
    corpus = read_corpus(paths, reading)
    predicted = {file: _predict(model, file, corpus) for file, model in models.items()}
    groups = corpus.groups if len(set(corpus.groups)) >= FEWEST_DOCUMENTS else None
    facts = _score(corpus, predicted[model_file], groups)
    if against:
        both = predicted[model_file], predicted[against]
        test = bootstrap_test(corpus.senses, *both, groups=groups, random_state=0)
        facts["against"] = {"model": against, **asdict(test)}
    (echo_json if as_json else _echo_scores)(facts)


def _predict(model: Any, file: str, corpus: "Corpus") -> list[str]:
    known = set(map(str, model.classes_))
    strange = [senses[0] for senses in corpus.senses if known.isdisjoint(senses)]
    if strange:
        problem = (
            f"{len(strange):,} of {len(corpus):,} relations have senses that {file} never "
            f"predicts, such as {strange[0]!r}; its own are like {min(known)!r}. Use the --scheme "
            "and --types that it was trained with."
        )
        if len(strange) == len(corpus):
            raise ValueError(problem)
        warnings.warn(problem, stacklevel=1)
    return list(map(str, model.predict(corpus.data)))


def _score(corpus: "Corpus", predicted: list[str], groups: Any) -> dict[str, Any]:
    from sklearn.metrics import precision_recall_fscore_support

    from sklearn_discourse.metrics._accuracy import is_right
    from sklearn_discourse.metrics._bootstrap import mean_interval

    right = is_right(corpus.senses, predicted)
    # As in the shared task, a right answer is credited to the sense that it named.
    credited = [p if ok else y for p, ok, y in zip(predicted, right, corpus.target, strict=True)]
    senses = sorted({*credited, *predicted})
    precision, recall, f1, support = precision_recall_fscore_support(
        credited, predicted, labels=senses, zero_division=0
    )
    commonest = Counter(sense for row in corpus.senses for sense in row).most_common(1)[0]
    interval = mean_interval(right, groups=groups, random_state=0) if len(right) > 1 else (0, 1)
    return {
        "relations": len(corpus),
        "accuracy": right.mean(),
        "confidence_interval": interval,
        "macro_f1": f1.mean(),
        "majority_accuracy": commonest[1] / len(corpus),
        "senses": {
            sense: {"precision": p, "recall": r, "f1": f, "relations": int(n)}
            for sense, p, r, f, n in zip(senses, precision, recall, f1, support, strict=True)
        },
        "note": corpus.note,
    }


def _echo_scores(facts: dict[str, Any]) -> None:
    low, high = facts["confidence_interval"]
    click.echo(f"Relations  {facts['relations']:,}")
    click.echo(f"Accuracy   {facts['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})")
    click.echo(f"Macro F1   {facts['macro_f1']:.1%}")
    click.echo(f"Majority   {facts['majority_accuracy']:.1%}")
    if test := facts.get("against"):
        low, high = test["confidence_interval"]
        click.echo(
            f"Against    {test['model']}: {test['difference']:+.1%} "
            f"(95% interval {low:+.1%} to {high:+.1%}), p = {test['pvalue']:.2g}"
        )
    rows = (
        (sense, *(f"{scores[name]:.1%}" for name in _MEASURES), f"{scores['relations']:,}")
        for sense, scores in facts["senses"].items()
    )
    echo_table([("Sense", "Precision", "Recall", "F1", "Relations"), *rows])
    if facts["note"]:
        click.echo(f"\nThis is {facts['note']}.")
