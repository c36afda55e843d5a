"""The ``info`` command."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from sklearn_discourse.cli._causal import describe_brat, holds_brat, read_brat
from sklearn_discourse.cli._options import (
    BRAT_HELP,
    Reading,
    corpus_argument,
    corpus_options,
    json_option,
    read_corpus,
)
from sklearn_discourse.cli._output import echo_json, echo_table

if TYPE_CHECKING:
    from sklearn_discourse.datasets import Corpus


@click.command(epilog=BRAT_HELP)
@corpus_argument
@json_option
@corpus_options
def info(paths: Sequence[str], as_json: bool, reading: Reading) -> None:
    """Count a corpus's relations and senses, or causal instances, and what was dropped."""
    if any(map(holds_brat, paths)):
        describe_brat(read_brat(paths, reading), as_json)
        return
    facts = _describe(read_corpus(paths, reading, labelled=False))
    if as_json:
        echo_json(facts)
        return
    click.echo(f"{facts['relations']:,} relations in {facts['documents']:,} documents")
    if facts["note"]:
        click.echo(f"This is {facts['note']}.")
    totals = ("with_several_senses", "with_trees", "with_dependencies")
    echo_table((name.replace("_", " ").capitalize(), f"{facts[name]:,}") for name in totals)
    for title, counts in (("Sense", "senses"), ("Type", "types"), ("Split", "splits")):
        if rows := facts[counts].items():
            shares = ((name, f"{n:,}", f"{n / facts['relations']:.1%}") for name, n in rows)
            echo_table([(title, "Relations", "Share"), *shares])
    if dropped := facts["dropped"].items():
        echo_table([("Dropped for", "Relations"), *((why, f"{n:,}") for why, n in dropped)])


def _describe(corpus: "Corpus") -> dict[str, Any]:
    return {
        "relations": len(corpus),
        "documents": len(set(corpus.groups)),
        "with_several_senses": sum(len(senses) > 1 for senses in corpus.senses),
        "with_trees": sum(None not in (a.trees, b.trees) for a, b in corpus.data),
        "with_dependencies": sum(
            None not in (a.dependencies, b.dependencies) for a, b in corpus.data
        ),
        "senses": _tally(senses[0] for senses in corpus.senses if senses),
        "types": _tally(corpus.types),
        "splits": _tally(corpus.splits),
        "dropped": corpus.dropped,
        "note": corpus.note,
    }


def _tally(values: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, values)).most_common())
