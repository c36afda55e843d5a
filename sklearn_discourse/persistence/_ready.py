"""The ready models. Each is a folder with a model file, whose header has its facts, and a card."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sklearn_discourse.io._paths import PathLike
from sklearn_discourse.persistence._files import load_model, read_header, write_model
from sklearn_discourse.utils.errors import Message, Option, OptionError

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.base import BaseEstimator

    from sklearn_discourse.encoders._checkpoint import Checkpoint

#: The folder that holds each ready model's own.
READY_MODELS = Path(__file__).with_name("models")
_MODEL, _CARD = "model.skops", "card.md"


class Facts(NamedTuple):
    """What is known of a ready model without loading it. With no encoder, the last are empty."""

    summary: str
    languages: list[str]
    estimator: str
    encoder: str
    revision: str
    fingerprint: dict[str, str]


def load_pretrained(name: str, *, encoder: PathLike | None = None, download: bool = True) -> Any:
    """Load a ready model, which needs no corpus and no training.

    The package holds the weights that were trained for it, under CC BY-SA 4.0. A large encoder
    is downloaded from Hugging Face once, at the revision that the model was trained on, and needs
    the ``transformers`` extra. After that, no request is made.

    Parameters
    ----------
    name : str
        One of the names in `list_pretrained`.
    encoder : path, optional
        A folder with a copy of the model's encoder, in place of the download.
    download : bool
        Fetch all of the encoder now. Otherwise that waits until the model first runs.

    Returns
    -------
    estimator
        A new, fitted one at each call. Its ``init``, or that of its last step, is `name`. So
        ``fit`` starts from the ready weights, in a clone too.

    Raises
    ------
    OSError
        If the encoder is not cached and cannot be downloaded.
    ValueError
        If there is no such model, or the folder `encoder` holds other weights or another tokenizer.

    Examples
    --------
    >>> from sklearn_discourse import load_pretrained
    >>> parsed = load_pretrained("en-small").parse("We left because it rained.")
    >>> parsed.relations[0].sense
    'Contingency.Cause.Reason'
    """
    from sklearn.exceptions import InconsistentVersionWarning

    from sklearn_discourse.persistence._parts import rename
    from sklearn_discourse.utils.estimators import final_step

    file = _folder(name) / _MODEL
    facts = _facts(file)
    if encoder is not None and not facts.encoder:
        raise OptionError("encoder", f"has no use, as {name!r} needs no encoder.")
    copy = None if encoder is None else _check_copy(encoder, name, facts)
    if facts.encoder and download and copy is None:
        _fetch(name, facts)
    # The ready models are tested under each supported scikit-learn.
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        model = load_model(file)
    if copy is not None:
        rename(model, {facts.encoder: copy.name, facts.revision: copy.revision})
    if hasattr(learner := final_step(model), "init"):
        learner.set_params(init=name)
    return model


def open_model(name: PathLike, *, encoder: PathLike | None = None) -> Any:
    """Load a model file or, if there is no such file, the ready model of that name.

    Parameters
    ----------
    name : str or path
        A file of `save_model`, or a name of `list_pretrained`.
    encoder : path, optional
        For a ready model, a folder that holds its pretrained encoder, in place of a download.

    Returns
    -------
    estimator

    Examples
    --------
    >>> from sklearn_discourse.labelling import open_model
    >>> type(open_model("en-small")).__name__
    'DiscourseParser'
    """
    if Path(name).expanduser().is_file():
        if encoder is not None:
            raise OptionError("encoder", f"is for a ready model, and {name} is a model file.")
        return load_model(name)
    if name not in (names := _names()):
        raise FileNotFoundError(
            f"There is no model file {name}. The ready models are {', '.join(names)}."
        )
    return load_pretrained(str(name), encoder=encoder)


def list_pretrained() -> "pd.DataFrame":
    """List the ready models. Nothing is loaded or downloaded.

    Returns
    -------
    DataFrame
        Indexed by ``name``, with the columns ``language`` (ISO 639-1 codes, between spaces),
        ``estimator``, ``summary``, ``encoder`` (the model to download, or an empty string),
        ``revision`` (its commit) and ``card`` (the path of the page on the model's data, figures
        and limits).

    Examples
    --------
    >>> from sklearn_discourse import list_pretrained
    >>> list_pretrained().loc["en-small", "language"]
    'en'
    """
    import pandas as pd

    rows = [
        facts._asdict()
        | {"name": name, "language": " ".join(facts.languages)}
        | {"card": str(READY_MODELS / name / _CARD)}
        for name, facts in pretrained_facts().items()
    ]
    columns = ["name", "language", "estimator", "summary", "encoder", "revision", "card"]
    return pd.DataFrame(rows, columns=columns).set_index("name")


def pretrained_facts() -> dict[str, Facts]:
    """Describe each ready model, with no import of NumPy or scikit-learn."""
    return {name: _facts(READY_MODELS / name / _MODEL) for name in _names()}


def read_card(name: str) -> str:
    """Return a ready model's card, in Markdown."""
    return (_folder(name) / _CARD).read_text(encoding="utf-8")


def write_pretrained(
    model: "BaseEstimator",
    folder: PathLike,
    *,
    summary: str,
    languages: Sequence[str],
    encoder: tuple[str, str] | None = None,
    trained_with: PathLike | None = None,
    precision: str = "float16",
) -> Path:
    """Write a fitted estimator as a ready model. Its ``card.md`` is left to its author.

    Parameters
    ----------
    model : estimator
    folder : path
        ``READY_MODELS / name``, for `load_pretrained` to find it.
    summary : str
    languages : list of str
        ISO 639-1 codes.
    encoder : (str, str), optional
        The name and commit, on Hugging Face, of the model's pretrained encoder.
    trained_with : path, optional
        The folder that stood in for that encoder in ``fit``, spelled as it was there.
    precision : {"float16", "int8", "float32"}
        How large arrays are stored. ``"int8"`` applies to matrices of 131,072 numbers or more, and
        smaller arrays are then float16. ``"float32"`` rounds nothing.

    Returns
    -------
    Path
        The model file. As it is rounded, measure the model that `load_model` gives back.
    """
    from sklearn_discourse.encoders._checkpoint import Checkpoint
    from sklearn_discourse.persistence._packing import Packer
    from sklearn_discourse.persistence._parts import rename
    from sklearn_discourse.utils.checks import check_choice

    check_choice(precision, "precision", ("float16", "int8", "float32"))
    if isinstance(languages, str):
        raise TypeError(f"languages must be a list, such as [{languages!r}].")
    facts = Facts(summary, list(languages), type(model).__name__, "", "", {})
    packed = Packer(precision, is_ready_model=True).pack(model, "model")
    names = {}
    if encoder is not None:
        used = Checkpoint.find(*encoder) if trained_with is None else Checkpoint.find(trained_with)
        name, revision = used if trained_with is None else encoder
        facts = facts._replace(encoder=name, revision=revision, fingerprint=used.fingerprint)
        names = {os.fspath(trained_with or name): name, used.name: name, used.revision: revision}
    _check_encoder_names(rename(packed, names), facts)
    Path(folder).mkdir(parents=True, exist_ok=True)
    write_model(packed, file := Path(folder, _MODEL), header={"ready": facts._asdict()})
    return file


def _check_encoder_names(strings: Iterable[str], facts: Facts) -> None:
    strings = set(strings)
    has_folder = any(each.startswith("sha256:") for each in strings)
    if has_folder or (facts.encoder and facts.revision not in strings):
        raise ValueError("encoder and trained_with must name the encoder that the model used.")


def _names() -> list[str]:
    return sorted(file.parent.name for file in READY_MODELS.glob(f"*/{_MODEL}"))


def _facts(file: Path) -> Facts:
    return Facts(**read_header(file)["ready"])


def _folder(name: str) -> Path:
    if name not in (names := _names()):
        raise ValueError(
            f"There is no ready model {name!r}. Choose among {', '.join(names)}, or open a model "
            "file with load_model."
        )
    return READY_MODELS / name


def _fetch(name: str, facts: Facts) -> None:
    from sklearn_discourse.encoders._checkpoint import Checkpoint

    try:
        Checkpoint(facts.encoder, facts.revision).fetch()
    except OSError as error:
        others = [
            f" {other!r} works without it."
            for other, its in pretrained_facts().items()
            if not its.encoder and set(facts.languages) <= set(its.languages)
        ]
        raise OSError(
            Message(
                f"{name!r} needs {facts.encoder} (revision {facts.revision}), which could not be "
                "fetched from Hugging Face: connect, or copy it to a folder and pass ",
                Option("encoder", "FOLDER"),
                ".",
                *others[:1],
            )
        ) from error


def _check_copy(folder: PathLike, name: str, facts: Facts) -> "Checkpoint":
    """Accept a folder only if it holds the very encoder, as another would give nonsense."""
    from sklearn_discourse.encoders._checkpoint import Checkpoint

    if not Path(folder).expanduser().is_dir():
        raise FileNotFoundError(f"There is no folder {folder}. It should hold {facts.encoder}.")
    copy = Checkpoint.find(folder)
    for part, other in ("weights", "other weights"), ("tokenizer", "another tokenizer"):
        if copy.fingerprint[part] != facts.fingerprint[part]:
            raise ValueError(
                f"{name!r} was trained on {facts.encoder} (revision {facts.revision}), but the "
                f"folder {folder} holds {other}. Copy that model into it."
            )
    return copy
