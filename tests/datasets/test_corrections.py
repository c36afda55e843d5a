"""Tables that ``parse`` wrote, read back after someone has worked on them."""

import random

import pandas as pd
import pytest

from sklearn_discourse import Document, ParsedDocument, Relation
from sklearn_discourse.datasets import CorpusError, load_documents
from sklearn_discourse.labelling import write_relations

STORY = (
    "It rained all day. We stayed in, Ann said, because the *old* road was shut.\r\n\r\n"
    "Bo read. We stayed in. He thus slept well."
)
TEXTS = {"news/story": STORY, "007": "下雨了，所以比赛取消了。大家都回家了。"}
CAUSE = "Contingency.Cause.Reason"


def span(document, *phrases):
    starts = [document.text.index(phrase) for phrase in phrases]
    return document.span([(at, at + len(each)) for at, each in zip(starts, phrases, strict=True)])


@pytest.fixture
def parsed():
    story = Document(STORY, name="news/story", markup="markdown")
    chinese = Document(TEXTS["007"], name="007")

    def relation(document, type, sense, *parts):
        return Relation(type, sense, *(span(document, *each.split("|")) for each in parts))

    reason = relation(
        chinese, "Explicit", "Contingency.Cause.Result", "下雨了", "比赛取消了", "所以"
    )
    relations = [
        relation(story, "Implicit", "Expansion.Conjunction", "It rained all day", "We stayed in"),
        relation(
            story, "Explicit", CAUSE, "We stayed in, Ann said", "the |old| road was shut", "because"
        ),
        relation(story, "EntRel", "EntRel", "Bo read", "He thus slept well"),
    ]
    return [ParsedDocument(chinese, [reason]), ParsedDocument(story, relations)]


@pytest.fixture
def raw(save, tmp_path):
    save("texts/news/story.md", STORY)
    save("texts/007.txt", TEXTS["007"])
    save("texts/unparsed.txt", b"\xff")
    return tmp_path / "texts"


@pytest.fixture
def sheet(parsed, tmp_path):
    write_relations(parsed, tmp_path / "parsed.csv")
    return pd.read_csv(tmp_path / "parsed.csv", dtype=object)


def words(relations):
    parts = ((each.arg1, each.connective, each.arg2) for each in relations)
    return [tuple(" ".join(part.text.split()) for part in each) for each in parts]


def added(sheet, **cells):
    return pd.concat([sheet, pd.DataFrame([{"document": "news/story", "sense": CAUSE} | cells])])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".xlsx"])
def test_an_untouched_table_gives_what_was_parsed(parsed, raw, tmp_path, suffix):
    write_relations(parsed, path := tmp_path / f"parsed{suffix}")
    corpus = load_documents(path, raw=raw)
    assert [each.text for each in corpus.data] == [each.document.text for each in parsed]
    for found, each in zip(corpus.target, parsed, strict=True):
        assert [(r.type, r.senses, r.arg1, r.arg2.tokens, r.connective) for r in found] == [
            (r.type, r.senses, r.arg1, r.arg2.tokens, r.connective) for r in each.relations
        ]
    assert not corpus.partial


def test_a_corrected_and_sorted_workbook(sheet, raw, tmp_path):
    sheet.loc[1, "sense"] = "contingency.cause.result"
    sheet.loc[2, "arg1"] = "we stayed in."
    sheet.loc[0, "arg2"] = "比赛取消了。大家都回家了"
    sheet = added(
        sheet.drop(index=3), arg1="We stayed in", arg2="He thus slept well", connective="thus"
    )
    sheet.sort_values("arg2").to_excel(tmp_path / "corrected.xlsx", index=False)
    chinese, story = load_documents(tmp_path / "corrected.xlsx", raw=raw).target
    assert words(chinese) == [("下雨了", "所以", "比赛取消了。大家都回家了")]
    assert words(story) == [
        ("It rained all day", "", "We stayed in"),
        ("We stayed in", "because", "the old road was shut"),
        ("We stayed in", "thus", "He slept well"),
    ]
    assert [each.arg1.characters[0][0] for each in story] == [0, 19, STORY.rindex("We stayed")]
    assert (story[0].sense, story[2].type) == ("Contingency.Cause.Result", "Explicit")


@pytest.mark.parametrize("typed", ["We ... Ann said", "We … Ann said", "We Ann said"])
def test_words_cut_from_the_middle_leave_a_gap(sheet, raw, typed):
    sheet.loc[2, "arg1"] = typed
    assert load_documents(sheet, raw=raw).target[1][1].arg1.characters == ((19, 21), (33, 41))


def test_a_text_that_grew_after_parsing_is_searched_by_the_words(sheet, raw, save):
    before = load_documents(sheet, raw=raw).target[1]
    save("texts/news/story.md", "A new opening stands here.\n\n" + STORY)
    assert words(load_documents(sheet, raw=raw).target[1]) == words(before)


def test_any_stretches_of_words_are_found_again():
    rng = random.Random(0)
    document = Document(" ".join(f"w{n}" + rng.choice(["", "", ",", "."]) for n in range(60)))
    tokens = [token for token in document.tokens if document.text[token[0]] == "w"]
    for _ in range(30):
        a, b, c, d, e, f = sorted(rng.sample(range(0, 60, 2), 6))
        ranges = [(tokens[first][0], tokens[last][1]) for first, last in [(a, b), (c, d), (e, f)]]
        one, two, three = (document.text[start:end].upper() for start, end in ranges)
        sheet = pd.DataFrame({"arg1": [f"{one}...{three}"], "arg2": [two], "sense": [CAUSE]})
        ((found,),) = load_documents(sheet, raw=[document]).target
        assert (found.arg1.characters, found.arg2.characters) == (tuple(ranges[::2]), (ranges[1],))


def test_every_row_that_cannot_be_placed_is_named(sheet, raw, tmp_path):
    sheet.loc[0, "document"] = "elsewhere"
    sheet.loc[1, "arg1"] = "It poured all day"
    sheet.loc[2, "sense"] = None
    sheet.loc[3, "type"] = "Implict"
    sheet = added(sheet, arg1="Bo read", arg2="read. We stayed")
    sheet.to_excel(tmp_path / "corrected.xlsx", index=False)
    with pytest.raises(CorpusError, match=r"corrected\.xlsx: 5 row\(s\)") as caught:
        load_documents(tmp_path / "corrected.xlsx", raw=raw)
    starts = (
        "the document 'else",
        "arg1 is not in",
        "the sense is",
        "the type 'Impl",
        "arg1 and arg2",
    )
    for row, start in enumerate(starts, 2):
        assert f"row {row}: {start}" in str(caught.value)


def test_a_connective_is_taken_before_its_argument_rather_than_within_it():
    cells = {"arg1": "It rained", "connective": "and", "arg2": "Ann and Bo left", "sense": CAUSE}
    (relations,) = load_documents(
        pd.DataFrame([cells]), raw=["It rained, and Ann and Bo left."]
    ).target
    assert relations[0].connective.characters == ((11, 14),)


def test_words_that_stand_twice_are_not_guessed_at():
    sheet = pd.DataFrame({"arg1": ["It rained"], "arg2": ["We left"], "sense": [CAUSE]})
    with pytest.raises(CorpusError, match=r"row 1: .*several places"):
        load_documents(sheet, raw=[Document("It rained. We left. Then it rained. We left.")])


def test_only_checked_and_added_rows_are_kept_where_any_is_marked(sheet, raw):
    assert not load_documents(sheet.assign(checked=None), raw=raw).partial
    sheet.loc[3, "arg1"] = "Words of a row that nobody checked"
    sheet = added(sheet.assign(Checked=["no", None, "x", None]), arg1="Bo read", arg2="He thus")
    corpus = load_documents(sheet, raw=raw)
    assert (corpus.groups.tolist(), corpus.partial) == (["news/story"], True)
    assert [each.arg1.text for each in corpus.target[0]] == ["We stayed in, Ann said", "Bo read"]
    assert corpus.dropped == {"no mark in the column checked": 3}


def test_a_sense_typed_short_joins_the_others_and_the_type_follows(sheet, raw):
    sheet.loc[1, "sense"], sheet.loc[2, "sense"], sheet.loc[3, "sense"] = (
        "NoRel",
        "Mine",
        "contrast",
    )
    with pytest.warns(UserWarning, match="given their upper levels"):
        relations = load_documents(sheet, raw=raw).target[1]
    assert [(each.type, each.sense) for each in relations] == [
        ("NoRel", "NoRel"),
        ("Explicit", "Mine"),
        ("Implicit", "Comparison.Contrast"),
    ]


@pytest.mark.parametrize("column", ["type", "sense"])
def test_norel_in_either_column_means_no_relation(sheet, raw, column):
    sheet.loc[2, column] = "norel"
    relation = load_documents(sheet, raw=raw).target[1][1]
    assert (relation.type, relation.senses) == ("NoRel", ("NoRel",))


def test_the_texts_may_be_a_table_a_dict_or_documents(parsed, sheet, raw, tmp_path):
    sheet = sheet.drop(index=2).map(lambda cell: 7 if cell == "007" else cell)  # as Excel saves it
    expected = list(map(words, load_documents(sheet, raw=raw).target))
    essays = pd.DataFrame(sorted(TEXTS.items()), columns=["pupil", "essay"])
    essays.to_csv(tmp_path / "essays.csv")
    for options in (
        {"raw": essays, "text": "essay", "id": "pupil"},
        {"raw": tmp_path / "essays.csv", "text": "essay", "id": "pupil"},
        {"raw": dict(sorted(TEXTS.items()))},
        {"raw": essays.set_index("pupil")["essay"]},
        {"raw": (each.document for each in parsed)},
    ):
        assert list(map(words, load_documents(sheet, **options).target)) == expected


@pytest.mark.parametrize("mark", ["no", "Wrong", "✗", False])
def test_a_row_that_is_marked_as_wrong_is_never_learned(sheet, raw, mark):
    sheet = added(sheet.assign(checked=[mark, None, None, None]), arg1="Bo read", arg2="He thus")
    assert load_documents(sheet, raw=raw).sizes()["relation"] == 1


def test_a_copied_row_is_one_relation_with_both_senses(sheet, raw):
    copies = pd.concat([sheet, sheet, sheet[2:3].assign(sense="Comparison.Contrast")])
    senses = [each.senses for each in load_documents(copies, raw=raw).target[1]]
    assert senses == [("Expansion.Conjunction",), (CAUSE, "Comparison.Contrast"), ("EntRel",)]


def test_an_explicit_relation_needs_its_connective(sheet, raw):
    sheet.loc[2, "connective"] = None
    with pytest.raises(CorpusError, match="row 3: the connective is missing"):
        load_documents(sheet, raw=raw)
    sheet.loc[2, "sense"] = "EntRel"
    assert load_documents(sheet, raw=raw).target[1][1].type == "EntRel"
