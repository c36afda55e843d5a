import csv
import json
from pathlib import Path

import pytest

from sklearn_discourse import CausalInstance, DeepCxTagger, load_model, save_model
from sklearn_discourse.datasets import load_brat, write_brat

NOUNS = ["ice", "fog", "rain", "snow", "wind"]
X = [f"Roads closed {link} {noun}." for noun in NOUNS for link in ("because of", "in")] * 4
Y = [[CausalInstance([2, 3], cause=[4], effect=[0, 1])], []] * 20
NEWS = "Roads closed in fog. Roads closed because of ice.\n"


@pytest.fixture(scope="module")
def fitted():
    settings = {"early_stopping": False, "max_epochs": 10, "batch_size": 4, "random_state": 0}
    return DeepCxTagger(features=["words"], **settings).fit(X, Y)


@pytest.fixture(autouse=True)
def files(fitted, tmp_path):
    write_brat(X, Y, tmp_path / "gold")
    write_brat([each.replace("Roads", "Schools") for each in X], Y, tmp_path / "unseen")
    save_model(fitted, tmp_path / "tagger.skops")
    (tmp_path / "news.txt").write_text(NEWS)


def test_info_counts_instances(run):
    assert "40 sentences, 20 instances and 1 document" in run("info gold").stdout
    assert json.loads(run("info gold --json").stdout)["connectives"] == {"because of": 20}


def test_train_takes_settings_and_a_dev_set(run):
    settings = "--set features=words,history --set max_epochs=2"
    result = run(f"train gold --model deepcx --dev unseen {settings} -o new.skops --json")
    tagger = load_model("new.skops")
    assert (tagger.features_, len(tagger.history_)) == (["words", "history"], 2)
    assert json.loads(result.stdout)["dev_f1"] == tagger.score(
        *load_brat("unseen", return_X_y=True)
    )


def test_evaluate_gives_both_kinds_of_match(run):
    scores = json.loads(run("evaluate tagger.skops unseen --json").stdout)
    assert scores["exact"]["connective"]["f1"] == scores["partial"]["cause"]["f1"] == 1
    assert (scores["punctuation"], scores["complete_only"]) == (True, False)
    assert "Partial match" in run("evaluate tagger.skops unseen --no-punctuation").stdout


def test_predict_highlights_a_document(run):
    assert run("predict tagger.skops news.txt").stdout.splitlines() == [
        "== news ==",
        "Roads closed in fog.",
        "[effect: Roads closed] [connective: because of] [cause: ice].",
    ]


def test_predict_takes_a_folders_texts_in_any_letter_case(run):
    Path("texts").mkdir()
    for name in ("a.txt", "B.TXT"):
        Path("texts", name).write_text(NEWS)
    assert run("predict tagger.skops texts").stdout.count("[cause: ice]") == 2


def test_predict_writes_offsets_into_the_document(run):
    run("predict tagger.skops news.txt -o found.csv")
    with Path("found.csv").open(encoding="utf-8-sig", newline="") as file:
        plain, causal = csv.DictReader(file)
    assert (plain["connective"], causal["connective"]) == ("", "because of")
    assert [NEWS[a:b] for a, b in json.loads(causal["cause_spans"])] == ["ice"]


def test_predict_writes_brat_files_that_load(run):
    run("predict tagger.skops news.txt --format brat -o tagged")
    assert load_brat("tagged").target.tolist() == [[], Y[0]]


def test_a_long_sentence_is_counted_and_the_rest_is_tagged(run):
    Path("long.txt").write_text(NEWS + "\n" + "word " * 301)
    result = run("predict tagger.skops long.txt")
    assert "[cause: ice]" in result.stdout
    assert "1 sentence(s) of over 300 tokens" in result.stderr
    assert "line 3" in result.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train pairs.csv --model deepcx -o x.skops", "pairs.csv"),
        ("train gold -o x.skops", "deepcx"),
        ("train gold --model deepcx --set max_length=5 -o x.skops -q", "text.txt, line 1"),
        ("evaluate model.skops gold", "deepcx"),
        ("evaluate tagger.skops gold", "trained on 40 of these 40"),
        ("predict tagger.skops pairs.csv", "--text"),
    ],
)
def test_a_mistake_is_one_line(run, model, line, message):
    (error,) = run(line, code=1).stderr.splitlines()
    assert message in error


def test_markdown_is_tagged_as_prose_with_offsets_into_the_file(run):
    text = "```\nRoads closed because of fog.\n```\n\nRoads closed because of **ice**.\n"
    Path("news.md").write_text(text)
    (row,) = map(json.loads, run("predict tagger.skops news.md --json").stdout.splitlines())
    assert [text[start:end] for start, end in row["cause_spans"]] == ["ice"]


def test_a_projects_own_types_and_roles(run):
    annotation = Path("gold/text.ann")
    own = annotation.read_text().replace("Consequence", "Why").replace("Cause:", "Reason:")
    annotation.write_text(own)
    facts = json.loads(run("info gold --causal-types Why --roles Reason=cause --json").stdout)
    assert facts["with_cause_and_effect"] == 20


def test_a_file_in_the_other_script_is_named_and_skipped(run):
    Path("zh.txt").write_text("雨下了一整天。比赛取消了。", encoding="utf-8")
    result = run("predict tagger.skops news.txt zh.txt", 1)
    assert "Skipped zh.txt: the text is Chinese" in result.stderr
    assert "[cause: ice]" in result.stdout
    assert "== zh ==" in run("predict tagger.skops zh.txt --language en").stdout
