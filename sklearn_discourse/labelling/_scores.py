"""One fitted model's scores on a corpus, as plain data, and the files for someone who annotates."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sklearn_discourse import study
from sklearn_discourse.datasets import Corpus
from sklearn_discourse.datasets._base import BaseCorpus
from sklearn_discourse.io._output import safe_output
from sklearn_discourse.io._tables import TABLE_FORMATS, write_table
from sklearn_discourse.labelling._training import check_lengths
from sklearn_discourse.study._inputs import check_not_learned
from sklearn_discourse.study._pairs import predict_in_labels_of
from sklearn_discourse.utils.errors import OptionError, check_unused
from sklearn_discourse.utils.leaks import LeakError, check_unseen

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_IMAGES = (".png", ".svg", ".pdf")
#: The files that can be written, with the suffixes of each.
FILES = {
    "doubts": tuple(TABLE_FORMATS),
    "reliability": _IMAGES,
    "learning_curve": _IMAGES,
    "report": (".html",),
}
_DOUBT_COLUMNS = ("arg1", "arg2", "sense", "predicted", "confidence", "label_probability")
_MATCHES = ("exact", "partial")
_REPORTED_OPTIONS = ("level", "punctuation", "complete_only")
_USUAL_FOLDS = 5


def score_model(
    models: Mapping[str, Any],
    corpus: BaseCorpus,
    *,
    files: Mapping[str, str],
    by: Sequence[str] = (),
    cv: int | None = None,
    allow_training_rows: bool = False,
    force: bool = False,
    description: str | None = None,
    **scoring: Any,
) -> dict[str, Any]:
    """Score the first of `models`, and test its difference from any second."""
    for kind, file in files.items():
        if Path(file).suffix.casefold() not in FILES[kind]:
            raise OptionError(kind, f"must end in {', '.join(FILES[kind])}.")
    (name, model), *rest = models.items()
    others = dict(rest)
    check_lengths(model, corpus)
    if isinstance(corpus, Corpus):
        check_unused(scoring, (), "a classifier")
    else:
        check_unused(files, ["report"], "a parser or a tagger")
    parts = corpus.parts()
    split = "test" if parts.test else "dev" if parts.dev else None
    tested = parts.test or parts.dev or corpus
    if files and not (cv or allow_training_rows):
        try:
            check_unseen(model, tested.data)
        except LeakError:
            cv = _USUAL_FOLDS  # A model has no doubts about the rows that it has learned.
    shared: dict[str, Any] = {"by": by, "scoring": scoring or None, "description": description}
    shared["allow_training_rows"] = allow_training_rows
    if cv:
        tested, split = corpus, None
        result = _out_of_fold(name, model, others, corpus, cv, shared)
    else:
        result = study.evaluate(models, corpus, **shared)

    facts: dict[str, Any] = {f"{noun}s": count for noun, count in tested.sizes().items()}
    facts |= {"split": split, "folds": cv, "note": getattr(corpus, "note", "")}
    own = result.table.loc[name]
    facts["confidence_interval"] = [own["ci_low"], own["ci_high"]]
    if isinstance(corpus, Corpus):
        facts |= _sense_scores(result, name, model)
    else:
        options = result._setup.options
        facts |= {option: options[option] for option in _REPORTED_OPTIONS if option in options}
        facts |= {"f1": own["f1"]} | _span_scores(result, name)
    for other in others:
        facts["against"] = {"model": other, **asdict(result.test(name, other))}

    if path := files.get("doubts"):
        _write_doubts(result.doubts(name), tested, path, force)
    if path := files.get("reliability"):
        with _figure(path, 11, force) as figure:
            left, right = figure.subplots(1, 2)
            result.plot_reliability(name, ax=left)
            result.plot_thresholds(name, ax=right)
    if path := files.get("report"):
        with safe_output(path, force=force) as scratch:
            result.to_html(scratch)
    if path := files.get("learning_curve"):
        with _figure(path, 6.5, force) as figure:
            curve = study.plot_learning_curve(
                model, corpus, ax=figure.subplots(), cv=cv or _USUAL_FOLDS, reference=others
            )
        points = zip(curve.train_sizes.tolist(), curve.test_scores.mean(axis=1), strict=True)
        facts["learning_curve"] = [{"rows": n, "accuracy": accuracy} for n, accuracy in points]
    return facts


def _out_of_fold(
    name: str,
    model: Any,
    others: Mapping[str, Any],
    corpus: BaseCorpus,
    cv: int,
    shared: dict[str, Any],
) -> study.Comparison:
    """Cross-validate one model, beside others that stay as they are."""
    predictions = {}
    for other, fitted in others.items():
        if not shared["allow_training_rows"]:
            check_not_learned(other, fitted, corpus, "rows")
        if isinstance(corpus, Corpus):
            predictions[other] = predict_in_labels_of(corpus, fitted, other).predicted
        else:
            predictions[other] = fitted.predict(corpus.data)
    result = study.compare({name: model}, corpus, cv=cv, **shared)
    if (status := result.table.loc[name, "status"]) != "ok":
        raise ValueError(f"The cross-validation of {name} {status}")
    for other, predicted in predictions.items():
        result = result.add(other, predicted)
    return result


def _span_scores(result: study.Comparison, name: str) -> dict[str, Any]:
    """Score the same predictions by each kind of match."""
    facts: dict[str, Any] = {"breakdowns": {column: {} for column in result.breakdowns}}
    for match in _MATCHES:
        matched = result.rescore(match=match)
        table = matched.part_scores(name)
        if table.index.nlevels == 1:
            facts[match] = table.to_dict("index")
        else:
            facts[match] = {
                kind: table.loc[kind].to_dict("index") for kind in table.index.levels[0]
            }
        for column, values in facts["breakdowns"].items():
            for value, f1 in matched.breakdown(column).loc[name].items():
                values.setdefault(str(value), {})[match] = f1
    lines = result.predictions.query("system == @name")
    return facts | {"predicted": int((lines["error"] != "missed").sum())}


def _sense_scores(result: study.Comparison, name: str, model: Any) -> dict[str, Any]:
    own, senses = result.table.loc[name], result.sense_scores(name)
    facts = {
        "accuracy": own["accuracy"],
        "macro_f1": own["macro_f1"],
        "majority_accuracy": result.table.loc["majority", "accuracy"],
        "senses": senses.rename(columns={"support": "relations"}).to_dict("index"),
        "breakdowns": {column: _breakdown(result, name, column) for column in result.breakdowns},
    }
    if hasattr(model, "predict_proba"):
        table = result.threshold_scores(name).query("n_rows > 0")
        table = table.drop_duplicates("n_rows", keep="last")
        facts["thresholds"] = table.reset_index().to_dict("records")
    return facts


def _breakdown(result: study.Comparison, name: str, column: str) -> dict[str, Any]:
    scores = result.breakdown(column)
    return {
        str(value): {
            "accuracy": scores.loc[name, value],
            "majority_accuracy": scores.loc["majority", value],
            "relations": count,
        }
        for value, count in result.row_counts(column).items()
    }


def _write_doubts(doubts: Any, corpus: BaseCorpus, path: str, force: bool) -> None:
    """Write the doubted rows, each with its place in the user's file and their own columns."""
    frame = doubts.assign(sense=doubts["senses"].map(";".join))[["id", *_DOUBT_COLUMNS]].round(3)
    frame = frame.rename(columns={"id": "place"})
    own = {
        name: cells[doubts["row"]] for name, cells in corpus.columns.items() if name not in frame
    }
    frame = frame.assign(**own).astype(object)
    rows = frame.where(frame.notna(), None).itertuples(index=False)
    write_table(list(frame), rows, path, force=force)


@contextmanager
def _figure(path: str, width: float, force: bool) -> Iterator["Figure"]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, 4.5), dpi=130, layout="constrained")
    yield figure
    with safe_output(path, force=force) as scratch:
        figure.savefig(scratch)
