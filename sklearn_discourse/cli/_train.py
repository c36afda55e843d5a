"""The ``train`` command."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from sklearn_discourse.cli._corpora import PAIRS, as_chosen, read_corpus, read_held_out
from sklearn_discourse.cli._models import (
    MODELS,
    check_options,
    encoder_option,
    make_model,
    make_vectors,
    open_to_adapt,
    parser_option,
    vectors_option,
)
from sklearn_discourse.cli._options import (
    CORPUS_HELP,
    Reading,
    corpus_argument,
    corpus_options,
    force_option,
    held_out_options,
    json_option,
    quiet_option,
)
from sklearn_discourse.cli._output import echo_json, progress, spell_counts
from sklearn_discourse.cli._settings import apply_settings, settings_option
from sklearn_discourse.utils.errors import check_unused

if TYPE_CHECKING:
    from sklearn_discourse.labelling._training import Training


@click.command(epilog=CORPUS_HELP)
@corpus_argument
@click.option("--out", "-o", metavar="FILE", required=True, help="The model file to write.")
@force_option
@click.option(
    "--model",
    "name",
    type=click.Choice(list(MODELS), case_sensitive=False),
    default="feedforward",
    show_default=True,
    help="The kind of model to train.",
)
@click.option(
    "--from",
    "origin",
    metavar="MODEL",
    help="Adapt this ready model or model file, and print its score before and after.",
)
@vectors_option
@encoder_option
@settings_option
@parser_option
@held_out_options("dev", "A validation set, for early stopping and for the score that is reported.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="The random seed. By default, 0.",
)
@json_option
@quiet_option
@corpus_options()
def train(
    paths: Sequence[str],
    out: str,
    force: bool,
    name: str,
    origin: str | None,
    settings: Sequence[str],
    dev: Sequence[str],
    dev_split: str | None,
    seed: int,
    as_json: bool,
    quiet: bool,
    reading: Reading,
    **parts: str | None,
) -> None:
    """Train a model on a labelled corpus, and save it.

    Unless --split is given, a corpus that marks its splits is trained on train and stopped on dev.
    """
    from sklearn_discourse import save_model
    from sklearn_discourse.io._output import check_output, safe_output
    from sklearn_discourse.labelling import _training
    from sklearn_discourse.labelling._labellers import kind_of

    check_output(out, force=force, inputs=filter(None, [*paths, *dev, parts["vectors"], origin]))
    verbose = not quiet and sys.stderr.isatty()  # A bar would fill a log file.
    if origin is None:
        model, kind = _new_model(name, seed, verbose, **parts), MODELS[name].kind
    else:
        check_unused([part for part in parts if parts[part]], ["encoder"], "--from")
        if click.get_current_context().get_parameter_source("name") != ParameterSource.DEFAULT:
            raise click.UsageError("--from settles the kind of model. Leave out --model.")
        model = open_to_adapt(origin, parts["encoder"], seed, verbose)
        name, kind = origin, kind_of(model)
    apply_settings([model], settings)
    corpus = as_chosen(read_corpus(paths, reading, kind), reading)
    held_out = read_held_out("dev", dev, dev_split, paths, reading, kind)
    progress(f"Training {name}.")
    result = _training.train(model, corpus, held_out, name=name, seed=seed)
    with safe_output(out, force=force) as scratch:
        save_model(result.model, scratch)
    if origin is not None and result.held_out is None:
        progress("There is no score, as it takes --dev or two documents that are new to the model.")
    (_print_json if as_json else _print)(result, name, out)


def _new_model(
    name: str,
    seed: int,
    verbose: bool,
    vectors: str | None,
    encoder: str | None,
    parser: str | None,
) -> Any:
    check_options([name], vectors=vectors, encoder=encoder)
    options = {"vectors": make_vectors(vectors), "encoder": encoder, "parser": parser}
    model = make_model(name, seed=seed, verbose=verbose, **options)
    if parser is None or MODELS[name].kind != PAIRS:
        check_options([name], parser=parser)
        return model
    from sklearn.pipeline import Pipeline

    from sklearn_discourse import SyntaxParser

    return Pipeline([("parse", SyntaxParser(parser)), *getattr(model, "steps", [("model", model)])])


def _print(result: "Training", name: str, out: str) -> None:
    click.echo(f"Saved {out}: {name}, trained on {spell_counts(result.rows.sizes())}.")
    if result.held_out is None:
        return
    rows = spell_counts(result.held_out.sizes())
    if result.before is None:
        click.echo(f"Dev {result.metric}: {result.after:.1%} on {rows}.")
    else:
        scores = f"{result.before:.1%} before, {result.after:.1%} after"
        click.echo(f"Held-out {result.metric}: {scores}, on {rows}.")


def _print_json(result: "Training", name: str, out: str) -> None:
    from sklearn_discourse.utils.estimators import final_step

    facts: dict[str, object] = {"model": name, "out": out}
    facts |= {f"{noun}s": count for noun, count in result.rows.sizes().items()}
    if hasattr(result.model, "classes_"):
        facts["senses"] = result.model.classes_.tolist()
    facts["seconds"] = round(result.seconds, 2)
    facts["best_epoch"] = getattr(final_step(result.model), "best_epoch_", None)
    key = f"dev_{result.metric.lower()}"
    echo_json(facts | {key: result.after, f"{key}_before": result.before})
