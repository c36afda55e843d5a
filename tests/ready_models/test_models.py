"""The models that ship. Those with a large encoder are run only where it can be fetched."""

from pathlib import Path

import numpy as np
import pytest

import sklearn_discourse as sd
from sklearn_discourse.persistence import list_pretrained, load_pretrained, read_card

TABLE = list_pretrained()
FOLDERS = {name: Path(card).parent for name, card in TABLE["card"].items()}
PAIRS = {
    "Contingency": ("雨下了一整天", "比赛取消了"),
    "Comparison": ("他很努力。", "考试还是没通过。"),
    "Temporal": ("她关上门", "走下楼去"),
    "Expansion": ("这家店东西很全", "吃的用的都有"),
}


@pytest.mark.parametrize("name", FOLDERS)
def test_each_has_a_whole_card_and_a_command_that_exists(name):
    card = read_card(name)
    for part in "## Data", "## Figures", "## Where it fails", "## Building it again", "CC BY-SA":
        assert part in card
    assert f"$ python -m recipes.{name}\n" in card
    assert (Path(__file__).parents[2] / "recipes" / name / "__main__.py").is_file()


@pytest.mark.parametrize("name", FOLDERS)
def test_each_opens_with_no_download_and_pins_its_encoder(name):
    model = load_pretrained(name, download=False)
    assert type(model).__name__ == TABLE.loc[name, "estimator"]
    assert (model[-1] if hasattr(model, "steps") else model).init == name
    assert len(TABLE.loc[name, "revision"]) == (40 if TABLE.loc[name, "encoder"] else 0)


def test_together_they_take_under_25_megabytes():
    files = [file for folder in FOLDERS.values() for file in folder.iterdir()]
    assert {file.name for file in files} == {"card.md", "model.skops"}
    assert sum(file.stat().st_size for file in files) < 25e6


def test_zh_senses_gets_plain_pairs_right_saves_and_goes_on_learning(load, tmp_path):
    model, X, y = load("zh-senses"), list(PAIRS.values()), list(PAIRS)
    assert model.predict(X).tolist() == y
    before = model.predict_proba(X)
    sd.save_model(model, tmp_path / "model.skops")
    model = sd.load_model(tmp_path / "model.skops")
    np.testing.assert_allclose(model.predict_proba(X), before, atol=1e-6)

    model.set_params(classifier__warm_start=True, classifier__early_stopping=False)
    model.fit(X[:2], y[:2])
    assert model.predict_proba(X)[0, 1] > before[0, 1]
    assert model.predict(X).tolist() == y


def test_en_causal_gets_plain_sentences_right_saves_and_goes_on_learning(load, tmp_path):
    X = ["Smoking causes cancer.", "We stayed in because it rained.", "The shop opens at ten."]
    y = [
        [sd.CausalInstance([1], cause=[0], effect=[2])],
        [sd.CausalInstance([3], cause=[4, 5], effect=[0, 1, 2])],
        [],
    ]
    sd.save_model(load("en-causal"), tmp_path / "tagger.skops")
    tagger = sd.load_model(tmp_path / "tagger.skops")
    found = tagger.predict(X)
    assert found.tolist() == y
    assert 0.5 < found[0][0].confidence < 1

    tagger.set_params(warm_start=True, max_epochs=1, learning_rate=0.001)
    tagger.fit(["Drought begets famine."], y[:1])
    assert ("begets",) in tagger.connectives_
    assert tagger.predict(X).tolist() == y
