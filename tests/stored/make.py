"""Record new public names, or write the fixtures of a new format version.

Run from the repository's root: python -m tests.stored.make api|models|study
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_discourse as sd
from conftest import write_tiny_model
from sklearn_discourse import persistence
from sklearn_discourse.datasets import load_sample
from sklearn_discourse.study import _store, compare
from sklearn_discourse.text import escape_leaf
from tests.stored import interface

HERE = Path(__file__).parent
SENTENCES = ["Roads closed because of ice.", "Roads closed at noon."]
UNSEEN = ["Because of ice, roads closed.", "Old roads closed at noon because of deep ice."]


def parsed(argument):
    tokens = [escape_leaf(token) for token in argument.tokens]
    tree = f"(S {' '.join(f'(X {token})' for token in tokens)})"
    arcs = [("dep", i - 1 if i else None, i) for i in range(len(tokens))]
    return sd.Argument(argument.text, argument.tokens, trees=tree, dependencies=arcs)


def sample():
    """Pairs in both languages, with made-up parses. They must stay as they are."""
    rows = json.loads((HERE / "pairs.json").read_bytes())
    return [[parsed(sd.Argument(text)) for text in row[:2]] for row in rows], [r[2] for r in rows]


def answers(model):
    """What a model says of the fixed inputs, in a form that JSON holds."""
    if isinstance(model, sd.DeepCxTagger):
        return {"predicted": [list(map(repr, row)) for row in model.predict(SENTENCES + UNSEEN)]}
    X, _ = sample()
    return {
        "predicted": model.predict(X).tolist(),
        "probabilities": model.predict_proba(X).astype(float).round(5).tolist(),
    }


def fitted_models():
    X, y = sample()
    vectors = sd.SkipGram(4, epochs=5)
    net = {"hidden_layer_sizes": (4,), "max_epochs": 5, "early_stopping": False, "random_state": 0}
    families = ["word_pairs", "brown_pairs", "production_rules", "dependency_rules"]
    encoder = sd.GapEncoder("sentence-transformers/all-MiniLM-L6-v2", precision="float32")
    models = {
        "feedforward": make_pipeline(
            sd.ArgumentPooler(sd.CBOW(4)), sd.FeedforwardClassifier(**net)
        ),
        "lstm": sd.LSTMClassifier(vectors, bidirectional=True, **net),
        "tree-lstm": sd.TreeLSTMClassifier(vectors, **net),
        "cnn": sd.CNNClassifier(vectors, **net),
        "maxent": sd.MaxEntClassifier(families, k=20, clusters=sd.BrownClusters(4)),
        "parser": make_pipeline(
            sd.SyntaxParser("en_core_web_sm", overwrite=True),
            sd.MaxEntClassifier("dependency_rules", k=20),
        ),
        "frozen": make_pipeline(encoder, StandardScaler(), LogisticRegression(C=0.01)),
    }
    for name, model in models.items():
        yield name, model.fit(X, y)
    search = GridSearchCV(sd.MaxEntClassifier(k=20), {"C": [0.1, 1]}, cv=GroupKFold(2))
    yield "search", search.fit(X, y, groups=[row // 3 for row in range(len(y))])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        tiny = write_tiny_model("tiny")
        tuned = sd.TransformerClassifier(tiny, precision="float32", **net)
        yield "fine-tuned", tuned.set_params(hidden_layer_sizes=()).fit(X, y)
        pooler = sd.ArgumentPooler(sd.WordVectors.from_pretrained(tiny))
        yield "subwords", make_pipeline(pooler, LogisticRegression()).fit(X, y)
    gold = [[sd.CausalInstance([2, 3], cause=[4], effect=[0, 1])], []]
    tagger = sd.DeepCxTagger(features=["words"], batch_size=4, random_state=0)
    yield "deepcx", tagger.fit(SENTENCES * 20, gold * 20)


def write_models():
    # An existing folder is an error: files of a released format are never written again.
    (folder := HERE / f"models-{persistence.FORMAT_VERSION}").mkdir()
    for name, model in fitted_models():
        sd.save_model(model, folder / f"{name}.skops")
        (folder / f"{name}.json").write_text(json.dumps(answers(model)) + "\n")


def write_study():
    (folder := HERE / f"study-{_store.FORMAT_VERSION}").mkdir()
    net = sd.FeedforwardClassifier((4,), max_epochs=2, early_stopping=False)
    models = {"feedforward": make_pipeline(sd.ArgumentPooler(sd.SkipGram(4)), net)}
    result = compare(models, load_sample("zh")[::10], cv=2, seeds=2, out=folder)
    shutil.rmtree(folder / "cache", ignore_errors=True)
    result.to_csv(folder / "predictions.csv")
    result.to_csv(folder / "table.csv", what="table")


def write_api():
    path, today = HERE / "public_api.json", interface.describe()
    if problems := interface.broken(json.loads(path.read_bytes()), today):
        sys.exit("\n".join(problems))
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in sorted(today.items()))
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    for part in sys.argv[1:]:
        {"api": write_api, "models": write_models, "study": write_study}[part]()
