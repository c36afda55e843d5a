"""The discourse parser on the command line."""

import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from sklearn_discourse import CausalInstance, DiscourseParser, load_model, save_model
from sklearn_discourse.cli import main
from sklearn_discourse.datasets import load_documents, write_brat
from sklearn_discourse.metrics import conll_score

X = [f"Roads closed because {noun} fell." for noun in ("ice", "fog", "rain", "snow")]
Y = [[CausalInstance([2], cause=[3, 4], effect=[0, 1])]] * len(X)
STORY = "Roads closed because ice fell.\r\n\r\nRoads closed because fog fell.\r\n"
SMALL = "--set hidden_size=16 --set n_layers=1 --set max_epochs=2"


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    write_brat(X, Y, gold := tmp_path_factory.mktemp("parser") / "gold")
    small = DiscourseParser(hidden_size=32, n_layers=1, max_epochs=80, random_state=0)
    return small.set_params(early_stopping=False).fit(*load_documents(gold, return_X_y=True))


@pytest.fixture(autouse=True)
def files(parser, tmp_path):
    write_brat(X, Y, tmp_path / "gold")
    save_model(parser, tmp_path / "p")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/story.txt").write_bytes(STORY.encode())


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_rows_are_the_parsers_own_with_offsets_into_the_file(run, parser):
    rows = records(run("parse in -m p --json").stdout)
    expected = parser.parse(STORY).relations
    assert [row["arg2"] for row in rows] == [each.arg2.text for each in expected] != []
    assert [row["confidence"] for row in rows] == pytest.approx(
        [e.confidence for e in expected], abs=1e-6
    )
    assert {STORY[slice(*row["connective_offsets"][0])] for row in rows} == {"because"}
    table = list(csv.DictReader(run("parse in -m p").stdout.splitlines()))
    assert [(row["document"], row["arg1"]) for row in table] == [("story", r["arg1"]) for r in rows]


@pytest.mark.parametrize("inputs", [[], ["-"]])
def test_standard_input(run, inputs):
    result = CliRunner().invoke(main, ["parse", *inputs, "-m", "p", "--json"], input=STORY.encode())
    from_file = records(run("parse in -m p --json").stdout)
    assert records(result.stdout) == [row | {"document": "stdin"} for row in from_file]


def test_a_threshold_leaves_out_the_less_confident(run):
    confidences = sorted(row["confidence"] for row in records(run("parse in -m p --json").stdout))
    between = (confidences[0] + confidences[-1]) / 2
    kept = records(run(f"parse in -m p --json --threshold {between}").stdout)
    assert 0 < len(kept) == sum(each >= between for each in confidences) < len(confidences)


def test_one_page_and_one_shared_task_file_hold_all_documents(run):
    Path("in/more.md").write_text(f"# <b>x</b> & y\n\n{STORY}")
    run("parse in -m p -o all.html")
    page = Path("all.html").read_text("utf-8")
    assert (page.count("<html"), page.count("<section")) == (1, 2)
    run("parse in -m p -o output.json")
    lines = records(Path("output.json").read_text("utf-8"))
    assert {line["DocID"] for line in lines} == {"story", "more"}
    assert [line["ID"] for line in lines] == list(range(len(lines)))
    assert ": ice fell" in run("parse in -m p --format text").stdout


def test_unreadable_files_are_named_and_counted_and_the_rest_is_done(run):
    Path("in/a.txt").write_bytes("雨停了。".encode("gb18030"))
    Path("in/b.txt").write_bytes(bytes(100))
    result = run("parse in absent.txt -m p -o out.jsonl", 1)
    assert re.findall(r"Skipped (\S+\.txt)", result.stderr) == [
        "in/a.txt",
        "in/b.txt",
        "absent.txt",
    ]
    assert "3 of 4" in result.stderr
    assert {row["document"] for row in records(Path("out.jsonl").read_text())} == {"in/story"}


def test_an_earlier_result_stays_if_nothing_can_be_read(run):
    Path("out.csv").write_text("old")
    run("parse absent.txt -m p -o out.csv --force", 1)
    assert Path("out.csv").read_text() == "old"
    assert not Path("out.csv.unfinished").exists()


def test_train_evaluate_and_info_take_a_parser(run):
    write_brat([each.replace("Roads", "Schools") for each in X], Y, "dev")
    facts = json.loads(run(f"train gold --model parser --dev dev {SMALL} -o new --json").stdout)
    assert (facts["documents"], facts["relations"], len(load_model("new").history_)) == (1, 4, 2)
    assert "trained on 1 of these 1" in run("evaluate p gold", 1).stderr
    scores = json.loads(run("evaluate p dev --json").stdout)
    assert scores["exact"]["explicit"]["connective"]["f1"] == 1
    assert scores["level"] is None
    assert json.loads(run("evaluate p dev --level 2 --json").stdout)["level"] == 2
    assert re.search(r"Partial match.*Connective +100.0%", run("evaluate p dev").stdout, re.DOTALL)
    assert json.loads(run("info p --json").stdout)["senses"] == load_model("p").senses_


def test_the_shared_tasks_folder_is_parsed_with_its_own_tokens(run, corpora):
    folder = corpora / "conll16_zh_trial"
    settings = "--set hidden_size=32 --set n_layers=1 --set early_stopping=false --set dropout=0"
    run(f"train '{folder}' --model parser {settings} --set max_epochs=60 -o zh")
    run(f"parse '{folder}' -m zh -o output.json")
    assert conll_score(folder, "output.json")["all"].f1 > 0


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        (
            "parse in -m model.skops",
            1,
            "is a classifier of pairs, where a discourse parser is needed",
        ),
        ("parse in -m absent", 1, "no model file absent"),
        ("parse in -m p --encoder folder", 1, "--encoder is for a ready model"),
        ("parse in -m p -o out.doc", 1, "must end in"),
        ("parse in -m p -o in/story.txt --format text --force", 1, "would overwrite"),
        ("parse in -m p --split dev", 1, "--split does not apply"),
        ("parse in -m p --text essay", 1, "--text does not apply"),
        ("parse in -m p --language klingon", 1, "--language"),
        ("parse pairs.csv -m p", 1, "['arg1', 'arg2', 'sense', 'doc', 'split']"),
        ("train pairs.csv --model parser -o m", 1, "no whole texts"),
        ("train gold --model parser --parser en -o m", 1, "--parser needs --model deepcx"),
    ],
)
def test_a_mistake_is_one_line(run, model, line, code, message):
    (error,) = run(line, code).stderr.splitlines()
    assert message in error


def test_the_default_model_is_en_small(run):
    assert (
        run("parse in").stdout == run("parse in -m en-small").stdout != run("parse in -m p").stdout
    )


def test_the_demo_prints_a_storys_relations_and_writes_its_page(run):
    assert '"because"' in run("demo --parse").stdout
    run("demo --parse -o other.html")
    assert "because" in Path("story.html").read_text("utf-8")
    assert Path("other.html").read_bytes() == Path("story.html").read_bytes()
    assert "--parse" in run("demo -o page.html", code=2).stderr


def test_our_own_shared_task_file_does_not_make_a_folder_a_corpus(run):
    before = run("parse in -m p").stdout
    run("parse in -m p -o in/relations.json")
    assert run("parse in -m p").stdout == before


def test_our_own_page_in_the_folder_is_no_document(run):
    run("parse in -m p -o in/page.html")
    first = Path("in/page.html").read_bytes()
    run("parse in -m p -o in/page.html")
    assert Path("in/page.html").read_bytes() == first


def test_predict_takes_a_parser_too(run):
    assert run("predict p in").stdout == run("parse in -m p").stdout


def test_a_tables_other_columns_go_with_the_results(run, write_table):
    write_table("essays.csv", [("pupil", "essay", "type"), ("Ann", X[0], "short"), ("Bo", "", "")])
    (row,) = records(run("parse essays.csv --text essay --id pupil -m p --json").stdout)
    assert list(row.items())[:4] == [
        ("document", "Ann"),
        ("pupil", "Ann"),
        ("input_type", "short"),
        ("type", "Explicit"),
    ]
    rates = records(run("profile essays.csv --text essay -m p --json --per sentences").stdout)
    assert [(each["pupil"], round(each["Explicit"], -2)) for each in rates] == [
        ("Ann", 100),
        ("Bo", 0),
    ]


def test_another_language_names_the_model_for_it(run):
    Path("in/de.txt").write_text(
        "Wir sind zu Hause geblieben, weil es den ganzen Tag geregnet hat."
    )
    result = run("parse in", 1)
    assert re.search(
        r"Skipped in/de.txt: it is in German.*--model multi.*pip install", result.stderr
    )
    assert "story," in result.stdout
    run("parse in -m p", 1)
    run("parse in -m p --language en")


def test_standard_input_is_refused_before_it_is_all_read(run):
    class Endless(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            buffer[:] = b"a" * len(buffer)
            return len(buffer)

    result = CliRunner().invoke(main, ["parse", "-m", "p"], input=io.BufferedReader(Endless()))
    assert (result.exit_code, "which is the limit" in result.stderr) == (1, True)


def test_fetched_gum_trains_a_parser(run, monkeypatch):
    def fetch_gum(*, as_documents):
        return load_documents("gold") if as_documents else None

    monkeypatch.setattr("sklearn_discourse.datasets.fetch_gum", fetch_gum)
    assert (
        "1 document and 4 relations" in run(f"train fetch:gum --model parser {SMALL} -o m").stdout
    )


def test_a_small_parser_loads_no_torch(run):
    code = """if True:
        import sys
        from sklearn_discourse.cli import main
        main(["parse", "in", "-o", "out.csv", "-q"], standalone_mode=False)
        sys.exit(str({"torch", "skorch", "gensim", "matplotlib"} & set(sys.modules) or ""))
    """
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.stderr.strip(), Path("out.csv").exists()) == ("", True)


def test_a_corrected_workbook_teaches_its_checked_rows(run):
    for noun in ("ice", "fog", "rain", "snow"):
        Path(f"in/{noun}.txt").write_text(f"Schools closed because {noun} fell.\n\n{X[0]}")
    run("parse in -m p -o relations.xlsx")
    sheet = pd.read_excel("relations.xlsx", dtype=object)
    assert sheet["checked"].isna().all()
    sheet.loc[sheet["connective_offsets"] == "[[15, 22]]", ["sense", "checked"]] = "Excuse", "x"
    sheet.sort_values("confidence").to_excel("relations.xlsx", index=False)
    assert "--force" in run("parse in -m p -o relations.xlsx", 1).stderr
    assert "4 documents and 4 relations" in run("info relations.xlsx --raw in").stdout
    line = "train relations.xlsx --raw in --from p -o mine --set max_epochs=40"
    assert "F1: 0.0% before, 100.0% after, on 1 document" in run(line).stdout
    rows = records(run("parse in/fog.txt -m mine --json").stdout)
    assert rows[0]["sense"] == "Excuse"


def test_workers_on_a_cluster_give_the_same_table(run, write_table, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("sklearn_discourse.labelling._loop._BATCH_ITEMS", 1)
    write_table("texts.csv", [["text"], *([each] for each in X)])
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        host="127.0.0.1", processes=False, protocol="tcp", **options
    ) as cluster:
        remote = run(f"parse in texts.csv -m p --scheduler {cluster.scheduler_address}").stdout
        assert sum(each.state.executed_count for each in cluster.workers.values()) == 5
    assert remote == run("parse in texts.csv -m p").stdout
