import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_discourse.text import has_chinese, sentence_spans, token_spans, tokenize

AWKWARD_TEXT = st.lists(
    st.sampled_from(
        [*"\"'`’“”.,!?()—…。，！ \n\t\u3000\xa0", "''", "n't", "cannot", "Mr.", "a", "雨"]
    )
    | st.text(max_size=3)
).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It rained. We left.", "It rained . We left ."),
        ('She said "no, thanks."', 'She said " no , thanks . "'),
        ("It’s Dr. Frost’s (old) car", "It ’s Dr. Frost ’s ( old ) car"),
        ("Sales rose 3.5% to $1,200—a record.", "Sales rose 3.5 % to $ 1,200 — a record ."),
        ("We do n't mind .", "We do n't mind ."),
        ("比赛取消了。", "比赛 取消 了 。"),
        ("我们用 Python 分析数据", "我们 用 Python 分析 数据"),
        ("今天天气很好 比赛照常进行", "今天天气 很 好 比赛 照常进行"),
        ("比 赛取 消了 。", "比 赛取 消了 。"),
        ("He didn't see 北京, Mr. Li said.", "He did n't see 北京 , Mr. Li said ."),
        ("１９９５年增长1,200元", "１９９５ 年 增长 1,200 元"),
        (" \n", ""),
    ],
)
def test_tokens(text, expected):
    assert tokenize(text) == tuple(expected.split())


@given(AWKWARD_TEXT)
def test_tokens_hold_every_character_once(text):
    tokens = tokenize(text)
    assert "".join(tokens) == "".join(text.split())
    assert all(tokens)
    assert tuple(text[start:end] for start, end in token_spans(text)) == tokens


@given(AWKWARD_TEXT)
def test_sentences_hold_every_character_once(text):
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)


@pytest.mark.parametrize(
    "sentences",
    [
        ["It was cats vs. dogs.", "Mr. Frost won."],
        ["“Stop.”", "He did."],
        ["他说：“下雨了。”", "比赛取消了！", "真的吗？"],
        ['他说："下雨了。"', "比赛取消了。", '"真的吗？"'],
        ["下雨了.", "请看附件.pdf里的3.5节．", "好"],
    ],
)
def test_sentence_boundaries(sentences):
    text = ("" if has_chinese(sentences[0]) else " ").join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences
