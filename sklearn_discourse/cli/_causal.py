"""What ``info``, ``train`` and ``evaluate`` do for brat data and DeepCx."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from sklearn_discourse.cli._options import BUILT_IN, Reading, check_unused
from sklearn_discourse.cli._output import echo_json, echo_table, progress

if TYPE_CHECKING:
    from sklearn_discourse.datasets import CausalCorpus

_MEASURES = ("precision", "recall", "f1", "jaccard")
_N_CONNECTIVES = 10


def holds_brat(path: str) -> bool:
    """Say whether a ``CORPUS`` is brat annotation."""
    from sklearn_discourse.datasets._detect import is_brat
    from sklearn_discourse.datasets._files import existing

    return path not in BUILT_IN and is_brat(existing(path))


def check_not_relations(path: str) -> None:
    """Refuse a corpus or a table that is meant for the sense models."""
    from sklearn_discourse.datasets._detect import relation_loader
    from sklearn_discourse.datasets._files import existing

    if path in BUILT_IN or ((found := existing(path)).suffix != ".txt" and relation_loader(found)):
        raise ValueError(
            f"{path} looks like pairs of arguments, which are for a sense model, such as train "
            "--model feedforward. They do not go with deepcx or with brat data."
        )


def read_brat(paths: Sequence[str], reading: Reading) -> "CausalCorpus":
    """Load the brat documents at `paths`."""
    from sklearn_discourse.datasets import load_brat

    for path in paths:
        check_not_relations(path)
    check_unused(reading, (), "brat data")
    return load_brat(paths)


def describe_brat(corpus: "CausalCorpus", as_json: bool) -> None:
    """Print the counts of a corpus."""
    from sklearn_discourse.text._causal import ROLES, spell_part
    from sklearn_discourse.text._highlight import printable

    rows = zip(corpus.data, corpus.target, strict=True)
    found = [(sentence, instance) for sentence, instances in rows for instance in instances]
    connectives = Counter(spell_part(s, instance.connective).lower() for s, instance in found)
    totals = {f"with_{role}": sum(bool(getattr(i, role)) for _, i in found) for role in ROLES}
    totals["with_cause_and_effect"] = sum(bool(i.cause and i.effect) for _, i in found)
    totals["tokens_in_longest_sentence"] = max(len(sentence.tokens) for sentence in corpus.data)
    if as_json:
        sizes = {"documents": len(corpus.documents), "sentences": len(corpus)}
        tallies = {"connectives": dict(connectives.most_common()), "dropped": corpus.dropped}
        echo_json({**sizes, "instances": len(found), **totals, **tallies})
        return
    click.echo(
        f"{len(found):,} causal instances in {len(corpus):,} sentences of "
        f"{len(corpus.documents):,} documents"
    )
    echo_table((name.replace("_", " ").capitalize(), f"{n:,}") for name, n in totals.items())
    if commonest := connectives.most_common(_N_CONNECTIVES):
        shares = ((printable(words), f"{n:,}", f"{n / len(found):.1%}") for words, n in commonest)
        echo_table([("Commonest connectives", "Instances", "Share"), *shares])
    if dropped := corpus.dropped.items():
        echo_table([("Left out", "Count"), *((why, f"{n:,}") for why, n in dropped)])


def train_tagger(
    model: Any,
    corpus: "CausalCorpus",
    dev: "CausalCorpus | None",
    out: str,
    *,
    as_json: bool,
    quiet: bool,
) -> None:
    """Fit and save a tagger, and print what came of it."""
    from sklearn_discourse import save_model

    _check_lengths(corpus, model)
    if dev:
        _check_lengths(dev, model)
    progress(f"Training deepcx on {len(corpus):,} sentences.", quiet)
    start = time.perf_counter()
    model.fit(corpus.data, corpus.target, X_val=dev and dev.data, y_val=dev and dev.target)
    facts = {
        "model": "deepcx",
        "out": out,
        "sentences": len(corpus),
        "instances": sum(map(len, corpus.target)),
        "seconds": round(time.perf_counter() - start, 2),
        "best_epoch": model.best_epoch_,
        "dev_f1": dev and model.score(dev.data, dev.target),
    }
    save_model(model, out)
    if as_json:
        echo_json(facts)
        return
    click.echo(f"Saved {out}: deepcx, {facts['instances']:,} instances, {len(corpus):,} sentences.")
    if dev:
        click.echo(f"Dev connective F1: {facts['dev_f1']:.1%} on {len(dev):,} sentences.")


def evaluate_tagger(model: Any, corpus: "CausalCorpus", as_json: bool, **options: Any) -> None:
    """Print a tagger's exact and partial scores. `options` are those of `causal_score`."""
    from sklearn_discourse.metrics import causal_score

    _check_lengths(corpus, model)
    predicted = model.predict(corpus.data)
    counts = {
        "sentences": len(corpus),
        "instances": sum(map(len, corpus.target)),
        "predicted": sum(map(len, predicted)),
    }
    scores = {
        match: asdict(causal_score(corpus, predicted, match=match, **options))
        for match in ("exact", "partial")
    }
    if as_json:
        echo_json({**counts, **options, **scores})
        return
    for name, count in counts.items():
        click.echo(f"{name.capitalize():<11}{count:,}")
    for match, parts in scores.items():
        rows = (
            (part.capitalize(), *(f"{score[name]:.1%}" for name in _MEASURES))
            for part, score in parts.items()
        )
        echo_table([(f"{match.capitalize()} match", "Precision", "Recall", "F1", "Jaccard"), *rows])


def token_limit(model: Any) -> int:
    """Return the length of the longest sentence that a tagger, or a search's best one, takes."""
    from sklearn_discourse.study._fitting import final_step
    from sklearn_discourse.utils.checks import check_count

    check_count(limit := final_step(model).max_length, "max_length")
    return limit


def _check_lengths(corpus: "CausalCorpus", model: Any) -> None:
    # The tagger would name a row, which means nothing in a folder of texts.
    limit = token_limit(model)
    for sentence, name, (start, _) in zip(corpus.data, corpus.groups, corpus.spans, strict=True):
        if len(sentence.tokens) > limit:
            line = corpus.documents[name].count("\n", 0, start) + 1
            raise ValueError(
                f"{name}.txt, line {line}: the sentence has {len(sentence.tokens):,} tokens, and "
                f"the tagger takes {limit:,}. Train with --set max_length={len(sentence.tokens)}."
            )
