"""The ``train`` command."""

import sys
import time
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from sklearn_discourse.cli._causal import read_brat, train_tagger
from sklearn_discourse.cli._models import (
    MODEL_NAMES,
    PRETRAINED_NAMES,
    TAGGER_NAME,
    apply_settings,
    check_encoder,
    encoder_option,
    make_model,
    make_vectors,
    vectors_option,
)
from sklearn_discourse.cli._options import (
    BRAT_HELP,
    Reading,
    check_not_given,
    corpus_argument,
    corpus_options,
    held_out_options,
    json_option,
    quiet_option,
    read_corpus,
    read_held_out,
)
from sklearn_discourse.cli._output import check_output, echo_json, progress

if TYPE_CHECKING:
    from sklearn_discourse.datasets import Corpus


@click.command(epilog=BRAT_HELP)
@corpus_argument
@click.option("--out", "-o", metavar="FILE", required=True, help="The model file to write.")
@click.option(
    "--model",
    "name",
    type=click.Choice([*MODEL_NAMES, TAGGER_NAME], case_sensitive=False),
    default="feedforward",
    show_default=True,
)
@vectors_option
@encoder_option
@click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    help="A parameter, as in pooling=max, hidden_layer_sizes=300,300 or vectors__size=50.",
)
@click.option(
    "--parser",
    metavar="NAME",
    help="Parse plain text first, with a spaCy package such as en_core_web_sm, or stanza:en.",
)
@held_out_options("dev", "to stop training on, and to report the score for")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="The seed; 0 by default.",
)
@json_option
@quiet_option
@corpus_options
def train(
    paths: Sequence[str],
    out: str,
    name: str,
    vectors: str | None,
    encoder: str | None,
    settings: Sequence[str],
    parser: str | None,
    dev: Sequence[str],
    dev_split: str | None,
    seed: int,
    as_json: bool,
    quiet: bool,
    reading: Reading,
) -> None:
    """Train a model on a corpus and save it."""
    check_output(out, [*paths, *dev, vectors])
    verbose = not quiet and sys.stderr.isatty()  # A bar would fill a log file.
    if name == TAGGER_NAME:
        from sklearn_discourse import DeepCxTagger

        check_not_given({"--dev-split": dev_split}, "brat data, which has no splits; use --dev")
        corpora = read_brat(paths, reading), read_brat(dev, reading) if dev else None
        tagger = DeepCxTagger(
            make_vectors(vectors),
            parser=parser,
            encoder=encoder,
            random_state=seed,
            verbose=verbose,
        )
        train_tagger(apply_settings(tagger, settings), *corpora, out, as_json=as_json, quiet=quiet)
        return
    if name in ("maxent", *PRETRAINED_NAMES) and vectors:
        raise ValueError(f"{name} uses no word vectors. Leave out --vectors.")
    check_encoder(encoder, [name])

    from sklearn_discourse import save_model
    from sklearn_discourse.metrics import sense_accuracy

    model = make_model(
        name, vectors=make_vectors(vectors), encoder=encoder, seed=seed, verbose=verbose
    )
    model = _with_parser(apply_settings(model, settings), parser)
    held_out = read_held_out(dev, dev_split, paths, reading)
    corpus = read_corpus(paths, reading)
    _warn_of_test_rows(corpus, reading)

    progress(f"Training {name} on {len(corpus):,} relations.", quiet)
    start = time.perf_counter()
    _fit(model, corpus, held_out)
    facts = {
        "model": name,
        "out": out,
        "relations": len(corpus),
        "senses": model.classes_.tolist(),
        "seconds": round(time.perf_counter() - start, 2),
        "best_epoch": getattr(_classifier(model), "best_epoch_", None),
        "dev_accuracy": held_out and sense_accuracy(held_out.senses, model.predict(held_out.data)),
    }
    save_model(model, out)

    if as_json:
        echo_json(facts)
        return
    click.echo(f"Saved {out}: {name}, {len(model.classes_)} senses, {len(corpus):,} relations.")
    if held_out:
        click.echo(f"Dev accuracy: {facts['dev_accuracy']:.1%} of {len(held_out):,} relations.")


def _with_parser(model: Any, parser: str | None) -> Any:
    from sklearn.pipeline import Pipeline

    from sklearn_discourse import SyntaxParser

    if parser is None:
        return model
    return Pipeline([("parse", SyntaxParser(parser)), *getattr(model, "steps", [("model", model)])])


def _classifier(model: Any) -> Any:
    return model[-1] if hasattr(model, "steps") else model


def _fit(model: Any, corpus: "Corpus", dev: "Corpus | None") -> None:
    from sklearn.utils.validation import has_fit_parameter

    classifier = _classifier(model)
    X, y = corpus.data, corpus.target
    if dev is None or not has_fit_parameter(classifier, "X_val"):
        model.fit(X, y)
    elif classifier is model:
        model.fit(X, y, X_val=dev.data, y_val=dev.target)
    else:
        # A slice shares its steps with the pipeline.
        features = model[:-1].fit_transform(X, y)
        classifier.fit(features, y, X_val=model[:-1].transform(dev.data), y_val=dev.target)


def _warn_of_test_rows(corpus: "Corpus", reading: Reading) -> None:
    splits = set(corpus.splits)
    if "split" not in reading and "train" in splits and (others := splits - {"train", None}):
        warnings.warn(
            f"Training on every split, {' and '.join(sorted(others))} too. To keep those for "
            "evaluation, pass --split train.",
            stacklevel=1,
        )
