"""The ready Chinese parsers, and the one for many languages."""

import pytest

from sklearn_discourse import RelationFeatures
from sklearn_discourse.datasets import load_documents
from sklearn_discourse.text import LanguageError


@pytest.mark.parametrize("name", ["zh-small", "zh", "multi"])
def test_a_paired_connective_is_one_relation_in_any_script_and_spacing(load, name):
    texts = ["虽然天气很热，但是他们继续工作。", "雖然 天氣 很 熱 ， 但是 他們 繼續 工作 。"]
    (simplified,), (traditional,) = load(name).predict(texts)
    assert simplified.sense.startswith("Comparison.Concession")
    assert (simplified.connective.text, traditional.connective.text) == ("虽然 但是", "雖然 但是")
    assert simplified.probabilities == traditional.probabilities


def test_chinese_may_hold_english_words(load):
    (found,) = load("zh-small").parse("因为 Python 很简单，所以大家都用它。").relations
    assert (found.sense, found.arg2.text) == ("Contingency.Cause.Reason", "Python 很简单")


@pytest.mark.parametrize(
    ("text", "connective"),
    [
        ("Die Brücke wurde gesperrt, weil der Fluss über die Ufer trat.", "weil"),
        ("Cerraron el puente porque el río se había desbordado.", "porque"),
        ("Le pont a été fermé parce que la rivière avait débordé.", "parce que"),
        ("Мост закрыли, потому что река вышла из берегов.", "потому что"),
        ("Nehir taştığı için köprü trafiğe kapatıldı.", "için"),
    ],
)
def test_multi_finds_a_cause_in_each_language(load, text, connective):
    (found,) = load("multi").parse(text).relations
    assert (found.sense, found.connective.text) == ("Contingency.Cause.Reason", connective)


def test_an_english_parser_names_the_model_for_another_language(load):
    with pytest.raises(LanguageError, match="multi"):
        load("en-small").parse("Es hat den ganzen Tag geregnet, also sind wir zu Hause geblieben.")


def test_chinese_texts_can_be_measured():
    features = RelationFeatures("zh-small").set_output(transform="pandas")
    rates = features.fit_transform(["因为下雨，比赛取消了。", "他打开门，然后走了出去。"])
    assert rates["Contingency.Cause"].idxmax() == 0


@pytest.mark.filterwarnings("ignore:Relations kept")
def test_a_lower_threshold_adds_relations_and_leaves_the_sure_ones_as_they_are(load, corpora):
    """An unlikely second part, as in 如果…的, must not join a sure connective."""
    talks = load_documents(corpora / "ted_zh").data[:3]

    def sure_connectives(threshold):
        found = load("zh-small").set_params(threshold=threshold).predict(talks)
        return [[r.connective.characters for r in row if r.confidence > 0.45] for row in found]

    assert sure_connectives(0) == sure_connectives(0.45)


@pytest.mark.parametrize("marker", ["二、", "（4）", "（二）", "⑤", "3.", "第二条 "])
def test_a_chinese_list_number_is_in_no_argument(load, marker):
    (found,) = load("zh-small").parse(f"{marker}大桥关闭了，因为河水上涨了【6】。").relations
    assert (found.arg1.text, found.arg2.text) == ("大桥关闭了", "河水上涨了")


def test_an_argument_holds_both_quotation_marks_or_neither(load):
    parser = load("zh-small")
    (found,) = parser.parse("「大桥关闭了，因为河水上涨了。」").relations
    assert (found.arg1.text, found.arg2.text) == ("大桥关闭了", "河水上涨了")
    (found,) = parser.parse("大家都很高兴，因为他得了「第一名」。").relations
    assert found.arg2.text == "他得了「第一名」"
