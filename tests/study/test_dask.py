"""Studies on a real cluster of processes, on the loopback interface."""

import contextlib
import json
import os
import signal
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_discourse import ArgumentPooler, MaxEntClassifier, WordVectors
from sklearn_discourse.cli import main
from sklearn_discourse.study import compare

WORDS = ["rain", "sun", "wind", "fog", "we", "then"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        contextlib.chdir(tmp_path_factory.mktemp("workers")),
        LocalCluster(n_workers=2, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


def on_cluster(*args, **kwargs):
    with joblib.parallel_config("dask"):
        return compare(*args, **kwargs)


def test_workers_need_not_see_the_vector_file(client, corpus, tmp_path):
    with contextlib.chdir(tmp_path):
        lines = (
            f"{word} {' '.join(map(str, row))}" for word, row in zip(WORDS, np.eye(6), strict=True)
        )
        Path("vectors.txt").write_text("\n".join(lines))
        assert not any(client.run(os.path.exists, "vectors.txt").values())
        model = make_pipeline(ArgumentPooler("vectors.txt"), LogisticRegression())
        search = GridSearchCV(model, {"argumentpooler__vectors": ["vectors.txt"]}, cv=2)
        models = {"model": model, "search": search}
        remote, local = on_cluster(models, corpus, cv=3), compare(models, corpus, cv=3)
    pd.testing.assert_frame_equal(remote.predictions, local.predictions)
    assert remote.table.loc["search", "accuracy"] > 0.8


def test_the_table_travels_once_to_each_worker(client, corpus):
    def count_arrivals(dask_worker):
        unpickle = WordVectors.__setstate__

        def counted(table, state):
            dask_worker.arrivals += 1
            unpickle(table, state)

        dask_worker.arrivals = 0
        WordVectors.__setstate__ = counted

    client.run(count_arrivals)
    pooler = ArgumentPooler(WordVectors(WORDS, np.eye(6)))
    models = {f"C={C}": make_pipeline(pooler, LogisticRegression(C=C)) for C in (1, 2, 3)}
    assert on_cluster(models, corpus, cv=4).table["status"].eq("ok").all()
    assert list(client.run(lambda dask_worker: dask_worker.arrivals).values()) == [1, 1]


def test_a_worker_killed_midway_loses_nothing(client, corpus, tmp_path):
    def die_on_the_fifth_call(X):
        for call in range(5):
            with contextlib.suppress(FileExistsError):
                (tmp_path / str(call)).touch(exist_ok=False)
                if call == 4:
                    os.kill(os.getpid(), signal.SIGKILL)
                break
        return X

    pooler = ArgumentPooler(WordVectors(WORDS, np.eye(6)))
    models = {
        "model": make_pipeline(
            pooler, FunctionTransformer(die_on_the_fifth_call), LogisticRegression()
        )
    }
    before = set(client.run(os.getpid).values())
    remote = on_cluster(models, corpus, cv=6, out=tmp_path / "study", code_version="1")
    client.wait_for_workers(2)
    assert len(before - set(client.run(os.getpid).values())) == 1
    pd.testing.assert_frame_equal(remote.predictions, compare(models, corpus, cv=6).predictions)


def test_the_command_line_takes_a_scheduler(client):
    def count_tasks(dask_scheduler):
        return dask_scheduler.n_tasks

    before = client.run_on_scheduler(count_tasks)
    options = ["--model", "maxent", "--cv", "2", "--scheduler", client.scheduler.address]
    result = CliRunner().invoke(main, ["study", "sample:en", *options, "--json", "--quiet"])
    assert {line["system"] for line in json.loads(result.stdout)} == {"maxent", "majority"}
    assert client.run_on_scheduler(count_tasks) >= before + 4


def test_parsers_run_there_too(client, documents):
    class Echo(BaseEstimator):
        def fit(self, X, y):
            self.relations_ = y[0]
            return self

        def predict(self, X):
            return [self.relations_] * len(X)

    models = {"parser": Echo()}
    remote, local = on_cluster(models, documents, cv=2), compare(models, documents, cv=2)
    assert remote.table.loc["parser", "status"] == "ok"
    pd.testing.assert_frame_equal(remote.predictions, local.predictions)


def test_a_model_that_always_kills_its_worker_fails_alone(client, corpus):
    def allow(n_failures, dask_scheduler):
        dask_scheduler.allowed_failures = n_failures

    fatal = FunctionTransformer(lambda X: os.kill(os.getpid(), signal.SIGKILL))
    models = {"fatal": make_pipeline(fatal, LogisticRegression()), "sound": MaxEntClassifier()}
    client.run_on_scheduler(allow, 0)  # Each death costs seconds.
    with pytest.warns(UserWarning, match="fatal failed: Its workers kept dying"):
        table = on_cluster(models, corpus, cv=[(np.arange(30), np.arange(30, 60))]).table
    client.run_on_scheduler(allow, 3)
    assert table.loc[["sound", "majority"], "status"].eq("ok").all()
