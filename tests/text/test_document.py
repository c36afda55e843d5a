import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_discourse import Document, Relation, Span
from sklearn_discourse.text import check_document, check_documents, check_pairs, lacks_sentence_ends

PIECES = [
    *"\"'“”.,!?()[]*_#>|`\\。！《》 \n\xa0\ufeff\u3000",
    *[
        "\n\n",
        "\r\n",
        "- ",
        "1. ",
        "Rain fell.",
        "Mr.",
        "雨停了",
        "](a.b)",
        "<b>",
        "&amp;",
        "😀",
        "[1]",
        "-\n",
        "\xad",
        "\0",
        "\f",
        "Ann Lee: ",
        "\t",
        "e\u0301",
    ],
]
TEXTS = st.lists(
    st.sampled_from(PIECES) | st.text(st.characters(categories=["L", "N", "P", "Zs"]), max_size=2)
)
TEXTS = TEXTS.map("".join)


def sentences(document):
    return [document.argument([sentence]).text for sentence in document.sentences]


def test_own_sentences_come_back():
    document = Document("it rained we left ", sentences=[[0, 9], [9, 18]])
    assert document.sentences == ((0, 9), (9, 18))
    assert document.words == ["it", "rained", "we", "left"]


@pytest.mark.parametrize("given", [[(0, 5), (4, 9)], [(5, 9), (0, 4)], [(0, 99)], [(-1, 2)]])
def test_own_sentences_must_be_in_order_and_inside(given):
    with pytest.raises(ValueError, match="sentences"):
        Document("it rained", sentences=given)


def test_a_document_is_immutable_and_pickles():
    document = Document("It rained. We left.", name="rain")
    with pytest.raises(FrozenInstanceError):
        document.text = ""
    assert pickle.loads(pickle.dumps(document)) == document


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="book has more than 10,000,000"):
        Document("a " * 5_000_001, name="book")


def test_chinese_is_segmented_or_not_as_a_whole():
    assert Document("比 赛取 消了 。 好吧好吧").words == ["比", "赛取", "消了", "。", "好吧好吧"]
    assert Document("今天的比\n赛取消了。").words == ["今天", "的", "比赛", "取消", "了", "。"]


@given(TEXTS)
def test_sentences_never_overlap_and_cover_all_prose(text):
    document = Document(text)
    prose = "".join(document.prose(0, len(text)).split())
    found = "".join(document.prose(*sentence) for sentence in document.sentences)
    assert "".join(found.split()) == "".join(document.words) == prose
    offsets = [offset for sentence in document.sentences for offset in sentence]
    assert offsets == sorted(offsets)


@given(TEXTS, st.sampled_from([None, "markdown"]), st.data())
def test_a_span_is_its_slice_and_the_tokens_that_it_touches(text, markup, data):
    document = Document(text, markup=markup)
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    span = document.span([(start, end)])
    assert span.text == text[start:end]
    assert span.tokens == tuple(
        number for number, (a, b) in enumerate(document.tokens) if a < end and b > start
    )


def test_a_relation_has_an_empty_connective_by_default():
    document = Document("It rained. We left.")
    relation = Relation("Implicit", ["Cause", "Time"], *map(document.span, zip(document.sentences)))
    assert (relation.sense, relation.arg2.text, relation.confidence) == ("Cause", "We left.", None)
    assert not relation.connective
    with pytest.raises(TypeError, match="arg1 must be a Span"):
        Relation("Implicit", "Cause", "It rained.", relation.arg2)


def test_a_span_stored_without_text_opens():
    # Release 0.1.0 kept the class in this module, and its state was the first two fields.
    empty = pickle.GLOBAL + b"sklearn_discourse.datasets._corpus\nSpan\n)" + pickle.NEWOBJ
    state = pickle.dumps([((0, 2),), (0,)], protocol=2).removesuffix(pickle.STOP)
    assert pickle.loads(empty + state + pickle.BUILD + pickle.STOP) == Span(((0, 2),), (0,), "")


@pytest.mark.parametrize("X", ["It rained.", [("It rained.", "We left.")], [None]])
def test_documents_come_as_a_column_of_texts(X):
    with pytest.raises(ValueError, match=r"single text|Row 0"):
        check_documents(X)


def test_spacy_brings_its_sentences_and_its_parse():
    import spacy

    doc = spacy.tokens.Doc(
        spacy.blank("en").vocab,
        words=["it", "rained", "\n", "we", "left"],
        tags=["PRP", "VBD", "_SP", "PRP", "VBD"],
        heads=[1, 1, 1, 4, 4],
        deps=["nsubj", "ROOT", "dep", "nsubj", "ROOT"],
    )
    assert sentences(check_documents([doc])[0]) == ["it rained", "we left"]
    ((first, second),) = check_pairs([tuple(doc.sents)])
    assert (first.tokens, second.pos) == (("it", "rained"), ("PRP", "VBD"))
    assert second.dependencies == (("nsubj", 1, 0), ("root", None, 1))


def test_a_document_pickled_by_release_0_2_0_opens():
    document = pickle.loads(Path(__file__).with_name("document-0.2.0.pickle").read_bytes())
    assert document.words == ["News", "It", "rained", ".", "We", "stayed", "in", "."]
    assert (document.language, document.speaker_at(9), document.list_items) == ("en", None, ())
    assert document.headings == ((2, 6),)
    assert document.without_markup(19, 34) == [(19, 22), (23, 29), (30, 34)]


def test_a_path_is_read_and_a_name_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("story.md").write_text("It *rained*.")
    Path("good").touch()
    assert check_documents([Path("story.md")])[0].words == ["It", "rained", "."]
    with pytest.raises(ValueError, match=r"Row 1 of X: 'story.md' is the name of a file"):
        check_documents(["It rained.", "story.md"])
    assert [each.text for each in check_documents(["other.md", "good"])] == ["other.md", "good"]


def test_a_language_is_given_to_a_document_without_losing_its_sentences():
    document = Document("l'eau monte il part", sentences=[(0, 11), (12, 19)])
    french = check_document(document, language="fr")
    assert (french.sentences, french.words[:2]) == (document.sentences, ["l'", "eau"])


@pytest.mark.parametrize(
    ("text", "lacks"),
    [
        (
            "the ferry stayed in port the wind was too strong\nwe took the bus it was late " * 2,
            True,
        ),
        (
            "风很大 渡船停开了 我们坐了公交车 车来得很晚 因为路上结冰了 大家都迟到了 老师很生气",
            True,
        ),
        ("we took the bus, " * 50 + "and it was late.", True),
        ("Great phone and a fine price", False),
        (
            "Great phone, but the battery died after a week, so I sent it back and got my money",
            False,
        ),
        ("It rained. " * 100, False),
        ("", False),
    ],
)
def test_a_text_with_no_sentence_ends_is_told(text, lacks):
    assert lacks_sentence_ends(Document(text)) is lacks


def test_plain_english_loads_no_heavy_library():
    program = (
        "import sys; from sklearn_discourse.text import Document; "
        "d = Document('We left because it rained. Sales fell.'); d.words, d.language, d.headings; "
        "print({'nltk', 'pandas', 'py3langid', 'sklearn', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_chinese_numerals_mark_headings_and_items_but_no_estimate():
    lines = ["一、总体要求", "（一）工作目标", "十五、六岁的孩子很敏感。", "（二）先洗手，再吃饭。"]
    document = Document("\n\n".join(lines))
    assert [document.text[a:b] for a, b in document.headings] == lines[:2]
    assert [document.text[a:b] for a, b in document.list_items] == lines[3:]
