"""Many documents: workers, deaths, and resuming."""

import errno
import tracemalloc
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

from sklearn_discourse.labelling import _loop, label_documents, read_documents
from tests.labelling.fragile import Fragile, Word

TEXTS = [f"We left on day {n} because it rained. The match was off." for n in range(24)]


class Lengths(BaseEstimator):
    """A fourth task."""

    def __init__(self, unit=1):
        self.unit = unit

    def predict(self, X):
        texts = [each.text for each in X]
        if "refuse" in texts:
            raise IndexError("no such word")
        seen.extend(texts)
        if len(seen) == stop.get("after"):
            raise stop["with"]
        return np.array([len(text) * self.unit for text in texts])

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        return tags


seen, stop = [], {}


@pytest.fixture(autouse=True)
def collection(monkeypatch):
    monkeypatch.setattr(_loop, "_BATCH_ITEMS", 4)
    # Workers must be able to import `Fragile`.
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    seen.clear()
    stop.clear()
    write(TEXTS)


def write(texts):
    pd.DataFrame({"text": texts, "day": pd.Timestamp("2020-01-02")}).to_parquet("in.parquet")


def run(model, out="out.csv", **options):
    return label_documents(model, read_documents("in.parquet", errors="warn"), out, **options)


def interrupt(error=KeyboardInterrupt, out="out.csv"):
    stop.update({"after": 12, "with": error})
    with pytest.raises(error if isinstance(error, type) else type(error)):
        run(Lengths(), out)
    stop.clear()
    seen.clear()


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_a_stopped_run_resumes_to_the_table_of_a_whole_one(error, out):
    run(Lengths(), f"whole.{out}")
    seen.clear()
    interrupt(error, out)
    assert not Path(out).exists()
    assert run(Lengths(), out) == {"documents": 24, "skipped": 0}
    assert seen == TEXTS[8:]
    assert Path(out).read_bytes() == Path(f"whole.{out}").read_bytes()
    assert {path.name for path in Path().iterdir()} == {"in.parquet", out, f"whole.{out}"}


def test_a_journal_that_is_cut_anywhere_resumes():
    run(Lengths(), "whole.csv")
    seen.clear()
    interrupt()
    journal = Path("out.csv.unfinished/answers")
    content = journal.read_bytes()
    for length in range(0, len(content) + 1, 7):
        journal.parent.mkdir(exist_ok=True)
        journal.write_bytes(content[:length] + bytes(length % 2))
        run(Lengths())
        assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()


@pytest.mark.parametrize(
    ("model", "texts", "changed"),
    [(Lengths(unit=2), TEXTS, "model"), (Lengths(), [*TEXTS[:-1], "Other."], "input")],
)
def test_a_change_is_refused_and_nothing_is_mixed(model, texts, changed):
    interrupt()
    write(texts)
    with pytest.raises(FileExistsError, match=f"first 8 document.* its {changed} changed.*force"):
        run(model)
    run(model, force=True)
    assert pd.read_csv("out.csv")["predicted"].tolist() == [len(t) * model.unit for t in texts]


def test_a_parsers_threshold_is_part_of_what_must_not_change(monkeypatch):
    from sklearn_discourse import load_pretrained

    parser, real, calls = load_pretrained("en-small"), _loop._answer_batch, []

    def two_batches(*arguments):
        if len(calls) == 2:
            raise KeyboardInterrupt
        calls.append(None)
        return real(*arguments)

    run(parser, "whole.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr(_loop, "_answer_batch", two_batches)
        with pytest.raises(KeyboardInterrupt):
            run(parser, "out.jsonl")
    with pytest.raises(FileExistsError, match="its threshold changed"):
        run(load_pretrained("en-small").set_params(threshold=0.9), "out.jsonl")
    run("en-small", "out.jsonl")
    assert Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()


def test_a_document_that_the_model_fails_on_is_named_in_a_resumed_run_too():
    write(["refuse", *TEXTS])
    stop.update({"after": 11, "with": KeyboardInterrupt})
    with pytest.warns(UserWarning, match="row 1: IndexError"), pytest.raises(KeyboardInterrupt):
        run(Lengths())
    with pytest.warns(UserWarning, match="Skipped in.parquet, row 1: IndexError: no such word"):
        assert run(Lengths()) == {"documents": 24, "skipped": 1}


def check_deaths(batch_size, n_jobs=None):
    Path("fuse").touch()
    words = ["a", "poison", "b", "c", "fuse", "d"]
    labelled = _loop.label(Fragile(batch_size, "fuse"), map(Word, words), n_jobs=n_jobs)
    found = [(word.place, answer.problem or answer.value) for word, answer in labelled]
    assert found.pop(1) == ("poison", "its worker died each time.")
    assert found == [(word, [[word.upper()]]) for word in words if word != "poison"]
    assert not Path("fuse").exists()


def test_a_worker_that_dies_costs_at_most_the_document_that_kills_it():
    check_deaths(batch_size=2, n_jobs=2)


def test_dask_goes_on_when_workers_are_killed():
    distributed = pytest.importorskip("distributed")
    dask = pytest.importorskip("dask")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config("dask"),
    ):
        check_deaths(batch_size=1)


def test_memory_does_not_grow_with_the_collection():
    def peak(n_documents):
        Path("in.csv").write_text("text,note\n" + f"We left.,{'x' * 5000}\n" * n_documents)
        tracemalloc.start()
        try:
            label_documents(Lengths(), read_documents("in.csv"), "out.csv")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(600) < peak(60) + 1e6


def test_progress_says_what_is_resumed(capsys):
    interrupt()
    run(Lengths(), verbose=True)
    assert "Resuming after 8 of 24" in capsys.readouterr().err
