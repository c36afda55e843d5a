"""The models and word vectors that the commands know by name."""

import ast
import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import sklearn_discourse
from sklearn_discourse.utils.extras import import_extra

_ENCODERS = {"lstm": "LSTMClassifier", "tree-lstm": "TreeLSTMClassifier", "cnn": "CNNClassifier"}
_RECIPES = {"skipgram": "SkipGram", "cbow": "CBOW"}
_HUB_PREFIX = "hf:"
_WORDS = {"true": True, "false": False, "none": None}

PRETRAINED_NAMES = ("frozen", "fine-tuned")
MODEL_NAMES = ("feedforward", *_ENCODERS, "maxent", *PRETRAINED_NAMES)
TAGGER_NAME = "deepcx"

vectors_option = click.option(
    "--vectors",
    metavar="SOURCE",
    help="A file of word vectors; hf:NAME for a Hugging Face model's embeddings; or skipgram "
    "(the default) or cbow, to train them on the corpus.",
)
encoder_option = click.option(
    "--encoder",
    metavar="NAME",
    help="For frozen and fine-tuned: a masked language model on Hugging Face, or its folder. "
    "By default roberta-base, or bert-base-chinese for Chinese. deepcx can take one too.",
)


def make_model(
    name: str,
    *,
    vectors: Any = None,
    encoder: str | None = None,
    seed: int = 0,
    verbose: bool = False,
) -> Any:
    """Return a new model with its default settings. Each takes the options that concern it."""
    if name == "frozen":
        return _frozen_encoder(encoder, verbose)
    if name == "fine-tuned":
        return sklearn_discourse.TransformerClassifier(encoder, random_state=seed, verbose=verbose)
    if name == "maxent":
        return sklearn_discourse.MaxEntClassifier()
    if name in _ENCODERS:
        classifier = getattr(sklearn_discourse, _ENCODERS[name])
        return classifier(vectors=vectors, random_state=seed, verbose=verbose)
    if name != "feedforward":
        raise ValueError(f"There is no model {name!r}. Choose from {', '.join(MODEL_NAMES)}.")

    from sklearn.pipeline import Pipeline

    net = sklearn_discourse.FeedforwardClassifier(random_state=seed, verbose=verbose)
    return Pipeline([("pool", sklearn_discourse.ArgumentPooler(vectors)), ("net", net)])


def _frozen_encoder(encoder: str | None, verbose: bool) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    return Pipeline(
        [
            ("encode", sklearn_discourse.GapEncoder(encoder, verbose=verbose)),
            ("scale", StandardScaler()),
            ("linear", LogisticRegression(C=0.003, max_iter=1000)),
        ]
    )


def check_encoder(encoder: str | None, names: Iterable[str]) -> None:
    """Refuse at once a model whose extra is missing, or an ``--encoder`` that none would use."""
    if not set(names).isdisjoint(PRETRAINED_NAMES):
        import_extra("tokenizers", extra="transformers")  # The quickest of the extra's modules.
    elif encoder is not None:
        raise ValueError("--encoder needs --model frozen or --model fine-tuned.")


def open_model(path: str) -> Any:
    """Load a model file, which must hold a fitted classifier or tagger."""
    model = sklearn_discourse.load_model(path)
    if not hasattr(model, "classes_") and not is_tagger(model):
        raise ValueError(
            f"{path} holds {type(model).__name__}, but no fitted classifier or tagger."
        )
    return model


def is_tagger(model: Any) -> bool:
    """Say whether a model is a fitted DeepCx tagger, alone or in a pipeline or a search."""
    from sklearn_discourse.study._fitting import final_step

    if hasattr(model, "classes_"):
        return False
    tagger = final_step(model)
    return isinstance(tagger, sklearn_discourse.DeepCxTagger) and tagger.__sklearn_is_fitted__()


def make_vectors(source: str | None) -> Any:
    """Turn the value of ``--vectors`` into what an estimator's `vectors` takes."""
    if source is None:
        return None
    if source.startswith(_HUB_PREFIX):
        return sklearn_discourse.WordVectors.from_pretrained(source.removeprefix(_HUB_PREFIX))
    if recipe := _RECIPES.get(source.casefold().replace("-", "")):
        return getattr(sklearn_discourse, recipe)()
    if not Path(source).expanduser().is_file():
        raise FileNotFoundError(
            f"There is no vector file {source}. For a Hugging Face model, write hf:{source}."
        )
    return source


def apply_settings(model: Any, settings: Iterable[str]) -> Any:
    """Apply each ``name=value`` of ``--set``. A pipeline step's name may be left off."""
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not (name and equals):
            raise ValueError(f"--set takes name=value, as in max_epochs=10; got {setting!r}.")
        model.set_params(**{_full_name(model, name): _parse_value(value)})
    return model


def _full_name(model: Any, name: str) -> str:
    known = {}
    for step, estimator in getattr(model, "steps", [("", model)]):
        for own in estimator.get_params(deep=False):
            known[own] = f"{step}__" if step else ""
        name = name.removeprefix(f"{step}__")
    head = name.partition("__")[0]
    if head not in known:
        close = difflib.get_close_matches(head, known, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"It has {', '.join(sorted(known))}."
        raise ValueError(f"This model has no parameter {head!r}. {advice}")
    return known[head] + name


def _parse_value(text: str) -> Any:
    """Read a Python literal, or else bare words, which commas make a tuple."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        pass
    if "," in text:
        parts = text.strip("()[]").split(",")
        return tuple(_parse_value(part.strip()) for part in parts if part.strip())
    return _WORDS.get(text.casefold(), text)
