"""The command as a whole, and demo, info, train and evaluate."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sklearn_discourse import CBOW, MaxEntClassifier, WordPairs, load_model, save_model
from sklearn_discourse.cli import main
from sklearn_discourse.cli._models import make_model
from sklearn_discourse.cli._settings import apply_settings
from sklearn_discourse.datasets import load_sample

pytestmark = pytest.mark.usefixtures("model")
QUICK = "--set max_epochs=2 --set vectors__size=8 --set hidden_layer_sizes=8"


def test_no_help_loads_the_numerical_libraries():
    code = """if True:
        import sys
        from sklearn_discourse.cli import main
        for command in [[], *([name] for name in main.commands)]:
            main([*command, "--help"], standalone_mode=False)
        sys.exit(str({"sklearn", "numpy", "torch", "pandas"} & set(sys.modules) or ""))
    """
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr.strip() == ""
    assert result.stdout.count("Usage:") == len(main.commands) + 1


def test_demo_compares_three_models_and_says_what_the_sample_is(run):
    result = run("demo --language zh")
    assert re.findall(r"(\w+) +[\d.]+% ±", result.stdout) == ["majority", "feedforward", "maxent"]
    assert "model-written, model-labelled" in result.stdout
    assert "no benchmark" in result.stdout
    assert result.stderr == ""


def test_info_counts_what_was_kept_and_dropped(run, write_table):
    rows = [("a", "b", "Cause;List", "d"), ("c", "d", "Cause", "e"), ("e", "", "List", "e")]
    write_table("own.csv", [("left", "right", "kind", "doc"), *rows])
    line = "info own.csv --arg1 left --arg2 right --sense kind"
    result = run(f"{line} --json")
    facts = json.loads(result.stdout)
    assert (facts["relations"], facts["documents"], facts["with_several_senses"]) == (2, 2, 1)
    assert (facts["senses"], facts["dropped"]) == ({"Cause": 2}, {"empty argument": 1})
    assert re.fullmatch(r"Warning: .*empty argument.*line 4\)\.\n", result.stderr)
    assert re.search(r"Cause +2 +100.0%.*empty argument +1", run(line).stdout, re.DOTALL)


def test_info_joins_corpora_and_takes_unlabelled_ones(run):
    assert json.loads(run("info pairs.csv sample:zh --json").stdout)["relations"] == 60 + 280
    facts = json.loads(run("info pairs.csv --sense none --split DEV --json").stdout)
    assert (facts["relations"], facts["senses"], facts["splits"]) == (12, {}, {"dev": 12})


@pytest.mark.parametrize("name", ["feedforward", "lstm", "tree-lstm", "cnn", "maxent"])
def test_every_model_trains_stops_on_dev_and_evaluates(run, name):
    options = f"--model {name} {'' if name == 'maxent' else QUICK}"
    result = run(f"train pairs.csv -o new.skops --json {options}")
    facts = json.loads(result.stdout)
    assert (facts["relations"], facts["senses"]) == (48, ["Cause", "Contrast", "因果"])
    assert "Training" in result.stderr
    scores = json.loads(run("evaluate new.skops pairs.csv --json").stdout)
    assert scores["accuracy"] == facts["dev_accuracy"]
    if name != "maxent":
        saved = load_model("new.skops")
        history = (saved[-1] if name == "feedforward" else saved).history_
        assert history[facts["best_epoch"] - 1]["dev_accuracy"] == pytest.approx(scores["accuracy"])


def test_dev_rows_are_not_trained_on_and_the_seed_decides(run, write_table):
    write_table("dev.csv", [("arg1", "arg2", "sense"), ("we left unseen", "it rained", "Cause")])

    def train(seed):
        run(f"train pairs.csv --dev dev.csv -o new.skops --vectors cbow --seed {seed} {QUICK}")
        return load_model("new.skops")

    first = train(1)
    assert isinstance(first["pool"].vectors, CBOW)
    assert "unseen" not in first["pool"].vectors_
    assert {epoch["dev_accuracy"] for epoch in first["net"].history_} <= {0, 1}
    assert first["net"].history_ == train(1)["net"].history_ != train(2)["net"].history_


def test_a_warning_of_unknown_dev_labels_names_the_model(run, write_table):
    rows = [("we left unseen", "it rained", "Cause"), ("we sat down", "it grew dark", "Time")]
    write_table("dev.csv", [("arg1", "arg2", "sense"), *rows])
    result = run("train pairs.csv --dev dev.csv --model maxent -o new.skops")
    assert "such as 'Time', that 'maxent' lacks" in result.stderr


def test_a_model_outlives_its_vector_file(run):
    Path("vectors.txt").write_text("we 1 0\nleft 1 1\nit 0 1\nrained 2 1\nbut 1 2\n")
    result = run("train pairs.csv --split train -o new.skops --vectors vectors.txt -q")
    assert result.stderr == ""
    Path("vectors.txt").unlink()
    assert json.loads(run("evaluate new.skops pairs.csv --json").stdout)["accuracy"] == 1


@pytest.mark.spacy_models
def test_a_parser_is_saved_with_the_model(run):
    line = "train pairs.csv --split train -o new.skops --model maxent"
    line += " --set features=dependency_rules"
    assert "--parser" in run(line, 1).stderr
    run(f"{line} --parser en_core_web_sm")
    assert run("predict new.skops pairs.csv").stdout.count("\n") == 61


def test_marked_splits_give_the_honest_figure_with_no_option(run):
    corpus = load_sample()
    frame = corpus.to_frame()[["arg1", "arg2", "sense"]]
    is_test = frame.index % 4 == 0
    frame.assign(split=["test" if each else "train" for each in is_test]).to_csv("all.csv")
    honest = MaxEntClassifier().fit(corpus.data[~is_test], corpus.target[~is_test])
    assert json.loads(run("train all.csv --model maxent -o m --json").stdout)["relations"] == 210
    facts = json.loads(run("evaluate m all.csv --json").stdout)
    assert facts["relations"] == 70
    assert facts["accuracy"] == honest.score(corpus.data[is_test], corpus.target[is_test]) < 0.6
    assert "210 of these 280" in run("evaluate m all.csv --split train,test", 1).stderr
    frame[is_test].to_csv("test.csv")
    frame.to_csv("unmarked.csv")
    assert "70 of the 70" in run("train unmarked.csv --dev test.csv --model maxent -o n", 1).stderr


def test_a_file_that_is_not_our_own_output_needs_force(run):
    line = "train pairs.csv --model maxent -o mine"
    Path("mine").write_text("A week of work.")
    assert "--force" in run(line, 1).stderr
    assert Path("mine").read_text() == "A week of work."
    run(f"{line} --force")
    run(f"{line} --set k=1")
    assert load_model("mine").k == 1


@pytest.mark.parametrize(
    ("setting", "name", "value"),
    [
        ("pooling=max", "pool__pooling", "max"),
        ("net__alpha = 1e-3", "net__alpha", 0.001),
        ("hidden_layer_sizes=30,20", "net__hidden_layer_sizes", (30, 20)),
        ("hidden_layer_sizes=()", "net__hidden_layer_sizes", ()),
        ("early_stopping=false", "net__early_stopping", False),
        ("interactions=[product, difference]", "pool__interactions", ("product", "difference")),
        ("vectors__corpus=my texts/a.txt", "pool__vectors__corpus", "my texts/a.txt"),
        ("class_weight={'Cause': 2}", "net__class_weight", {"Cause": 2}),
    ],
)
def test_settings_as_people_type_them(setting, name, value):
    apply_settings([model := make_model("feedforward")], [setting])
    assert model.get_params()[name] == value


def test_evaluate_accepts_either_sense(run, write_table):
    rows = [("it rained", "Contrast;Cause"), ("it rained", "Contrast"), ("it but", "Contrast")]
    write_table("test.csv", [("arg1", "arg2", "sense"), *(("we left", *row) for row in rows)])
    facts = json.loads(run("evaluate model.skops test.csv --json").stdout)
    assert facts["accuracy"] == facts["macro_f1"] == pytest.approx(2 / 3)
    assert facts["majority_accuracy"] == 1
    cause = {"precision": 0.5, "recall": 1, "f1": 2 / 3, "relations": 1}
    assert facts["senses"]["Cause"] == pytest.approx(cause)
    assert re.search(r"Cause +50.0% +100.0% +66.7% +1", run("evaluate model.skops test.csv").stdout)


def test_evaluate_tests_the_difference_from_another_model(run):
    run("train pairs.csv -o weak.skops --model maxent --set k=1")
    line = "evaluate model.skops pairs.csv --against weak.skops"
    against = json.loads(run(f"{line} --json").stdout)["against"]
    assert against["difference"] == pytest.approx(1 / 3)
    assert against["pvalue"] is None
    assert re.search(r"weak.skops: \+33.3%.*too few documents", run(line).stdout)


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("infos", 2, "No such command"),
        ("--colour", 2, "No such option"),
        ("train pairs.csv", 2, "Missing option '--out'.*--help"),
        ("train pairs.csv -o m --model svm", 2, "not one of"),
        ("info absent.csv", 1, "no file or folder absent.csv"),
        (
            "info pairs.csv --arg1 premise",
            1,
            "Name two with --arg1 and --arg2, or pass --no-header",
        ),
        ("info pairs.csv --split test", 1, "dev, train; leaving out --split keeps every row"),
        ("info pairs.csv --sense doc --scheme top", 1, "--scheme none for the labels as written"),
        ("info pairs.csv --encoding ansi-x", 1, "--encoding must name.*'ansi-x'"),
        ("info sample:en --split dev", 1, "--split does not apply to sample:en"),
        ("train pairs.csv -o absent/m", 1, "folder absent does not exist"),
        ("train pairs.csv -o ./pairs.csv", 1, "would overwrite"),
        ("train pairs.csv -o .", 1, "is a folder"),
        ("train pairs.csv -o m --sense none", 1, "has no senses"),
        ("train pairs.csv -o m -q --split train,dev --dev-split dev", 1, "12 of the 12 rows"),
        ("train pairs.csv -o m --from model.skops", 1, "--from takes a ready model or"),
        ("train sample:en -o m --model parser", 1, "nothing for a parser"),
        ("train pairs.csv -o m --set max_epoch=3", 1, "Did you mean max_epochs"),
        ("train pairs.csv -o m --set max_epochs", 1, "name=value"),
        ("train sample:en -o m -q --model maxent --set C=big", 1, "C must be a number"),
        ("train pairs.csv -o m --vectors absent.bin", 1, "no vector file"),
        (
            "train pairs.csv -o m --vectors cbow --model maxent",
            1,
            "--vectors needs --model feedforward",
        ),
        ("evaluate pairs.csv model.skops", 1, "pairs.csv is no file of save_model"),
        ("evaluate model.skops sample:en", 1, "280 of the 280 .*--scheme"),
        ("evaluate features.skops pairs.csv", 1, "no fitted classifier"),
    ],
)
def test_a_mistake_is_one_line(run, line, code, message):
    save_model(WordPairs(), "features.skops")
    result = run(line, code)
    assert re.fullmatch(f"Error: .*{message}.*\n", result.stderr)
    assert result.stdout == ""


def test_the_traceback_can_be_had(run):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        run("--traceback info absent.csv")
