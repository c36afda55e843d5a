"""The ready English parsers, and the classifier of pairs."""

import subprocess
import sys

import numpy as np
import pytest

import sklearn_discourse as sd
from sklearn_discourse.datasets import load_documents
from sklearn_discourse.metrics import parser_score

both = pytest.mark.parametrize("name", ["en-small", "en"])
PLAIN = {
    "The bridge closed because the river rose.": (
        "Contingency.Cause.Reason",
        "The bridge closed",
        "because",
        "the river rose",
    ),
    "If it rains, we will stay at home.": (
        "Contingency.Condition.Arg2-as-cond",
        "we will stay at home",
        "If",
        "it rains",
    ),
    "The hotel was full. As a result, we slept in the car.": (
        "Contingency.Cause.Result",
        "The hotel was full",
        "As a result",
        "we slept in the car",
    ),
    "He left early to catch the train.": (
        "Contingency.Purpose.Arg2-as-goal",
        "He left early",
        "",
        "to catch the train",
    ),
}


def described(relations):
    return [(r.sense, r.arg1.text, r.connective.text, r.arg2.text) for r in relations]


@both
def test_plain_sentences_get_their_one_relation(load, name):
    found = load(name).predict(list(PLAIN))
    assert list(map(described, found)) == [[each] for each in PLAIN.values()]


@both
def test_other_uses_of_a_connective_are_left_alone(load, name):
    texts = ["Add salt and pepper.", "She is as tall as her brother.", "", "!!!"]
    assert load(name).predict(texts).tolist() == [[]] * len(texts)


@both
def test_it_saves_and_learns_a_new_sense_without_forgetting(load, name, tmp_path):
    sd.save_model(load(name), tmp_path / "parser.skops")
    parser = sd.load_model(tmp_path / "parser.skops")
    document = sd.Document("We waited until the shop opened.")
    arg1, connective, arg2 = (document.span([each]) for each in [(0, 9), (10, 15), (16, 31)])
    relation = sd.Relation("Explicit", "Deadline", arg1, arg2, connective)
    parser.set_params(warm_start=True).fit([document], [[relation]])
    assert "Deadline" in parser.senses_
    text, expected = next(iter(PLAIN.items()))
    assert described(parser.parse(text).relations) == [expected]


def test_en_small_keeps_its_accuracy_on_real_documents(load, corpora):
    dev = load_documents(corpora / "gum", split="dev")
    scores = parser_score(dev.target, load("en-small").predict(dev.data), match="partial", level=2)
    assert scores.f1["explicit", "connective"] > 0.82
    assert scores.f1["all", "relation"] > 0.36


def test_en_small_needs_no_extra():
    extras = ["transformers", "huggingface_hub", "onnx", "onnxruntime", "peft", "spacy"]
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({extras}));"
        "from sklearn_discourse import load_pretrained;"
        "assert load_pretrained('en-small').parse('We left because it rained.').relations"
    )
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", program], check=True)


def test_en_senses_tells_which_side_is_the_cause_and_goes_on_learning(load):
    model = load("en-senses")
    X = [("It rained all day.", "The match was off."), ("The match was off.", "It rained all day.")]
    y = ["Contingency.Cause.Result", "Contingency.Cause.Reason"]
    assert model.predict(X).tolist() == y
    columns = np.searchsorted(model.classes_, y)
    before = model.predict_proba(X)[[0, 1], columns]
    model.set_params(warm_start=True, early_stopping=False).fit(X * 4, y * 4)
    assert model.predict_proba(X)[[0, 1], columns].sum() > before.sum()


def test_en_gets_the_kinds_of_error_right_that_a_reader_notices(load):
    expected = {
        "The road flooded, and so we turned back.": ["Contingency.Cause.Result"],
        "As far as money is concerned, we are fine.": [],
        "As a matter of fact, it is the best.": [],
        "The keepers trained the seals to carry a ball across the pool.": [],
        "As a club gets bigger, it becomes important to keep good records.": [
            "Temporal.Synchronous"
        ],
        "Sales fell in Europe. Sales rose in Asia.": ["Comparison.Contrast"],
        "I like tea. The moon has no air.": [],
        "We left because:\n\n- it rained\n- the bar had closed": ["Contingency.Cause.Reason"],
    }
    parser = load("en")
    assert [[r.sense for r in each] for each in parser.predict(list(expected))] == [
        *expected.values()
    ]
    (altlex,) = parser.parse("Stress builds up. This often leads to burnout.").relations
    assert (altlex.type, altlex.connective.text) == ("AltLex", "This often leads to")


def test_en_leaves_attribution_out_of_an_argument(load):
    found = load("en").parse('"We, in fact, left," said Mrs. Hale, because it rained.').relations
    assert described(found) == [
        ("Contingency.Cause.Reason", "We, in fact, left", "because", "it rained")
    ]


def test_en_does_not_take_every_text_of_two_sentences_for_a_concession(load):
    expected = {
        "It rained. The match was off.": "Contingency.Cause.Result",
        "She was tired. She had worked all night.": "Contingency.Cause.Reason",
        "He studied hard. He failed the exam.": "Comparison.Concession.Arg2-as-denier",
    }
    found = load("en").predict(list(expected))
    assert [each.sense for (each,) in found] == [*expected.values()]


@pytest.mark.filterwarnings("ignore:The parser learns from")
def test_a_few_documents_do_not_lower_the_thresholds_of_a_ready_parser(load, corpora):
    dev = load_documents(corpora / "gum", split="dev")
    guides = dev[np.array(["whow" in each.name for each in dev.data])]
    parser = load("en-small")
    before = parser.model_["thresholds"]
    assert parser.fit(guides.data, guides.target).model_["thresholds"] == before
