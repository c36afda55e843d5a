import pickle
import re
from itertools import combinations, product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks

from sklearn_discourse import (
    DiscourseParser,
    Document,
    MaxEntClassifier,
    Relation,
    WordPairs,
    load_model,
    save_model,
)

WORDS = ["Ann left", "because", "If", "then", "As a result", "to save time", "It rained", "**Bo**"]
TEXTS = st.lists(st.sampled_from([*WORDS, ".", ",", "\n\n", '"', "😀", "[a](b.c)"])).map(" ".join)


def labels(relations):
    return [(r.type, r.sense, r.connective.text, r.arg1.text, r.arg2.text) for r in relations]


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_set_params,
    ],
)
def test_scikit_learn_checks_that_need_no_data(check):
    check("DiscourseParser", DiscourseParser())


def test_every_kind_of_relation_is_learned(parser, toy):
    X, y = toy
    found = parser.predict(X[20:])
    assert (found.shape, found.dtype) == ((4,), object)
    assert list(map(labels, found)) == list(map(labels, y[20:]))
    assert parser.score(X[20:], y[20:]) == 1
    assert parser.score(X[20:], [each[1:] for each in y[20:]]) < 1


def test_the_threshold_leaves_out_the_less_sure(parser, toy):
    (found,) = parser.predict(toy[0][20:21])
    middle = np.median([each.confidence for each in found])
    strict = pickle.loads(pickle.dumps(parser)).set_params(threshold=middle)
    kept = strict.parse(toy[0][20]).relations
    assert kept == [each for each in found if each.confidence >= middle]
    assert 0 < len(kept) < len(found)


@pytest.mark.filterwarnings("ignore:.*no sentence ends")
@given(TEXTS, st.sampled_from([None, "markdown"]))
def test_parts_lie_in_the_text_and_do_not_overlap(parser, text, markup):
    for relation in parser.parse(Document(text, markup=markup)).relations:
        parts = relation.arg1, relation.arg2, relation.connective
        assert relation.arg1
        assert relation.arg2
        assert bool(relation.connective) == (relation.type in ("Explicit", "AltLex"))
        assert 0 <= relation.confidence <= 1
        for part in parts:
            assert part.text == " ".join(text[start:end] for start, end in part.characters)
            assert all(0 <= start < end <= len(text) for start, end in part.characters)
            assert not markup or "b.c" not in part.text
        covered = [{i for each in part.characters for i in range(*each)} for part in parts]
        assert all(first.isdisjoint(second) for first, second in combinations(covered, 2))


def test_a_long_document_is_parsed_as_its_parts_are(parser, toy):
    X, y = toy
    found = parser.parse("".join(each.text for each in X) * 4).relations
    assert labels(found) == labels(relation for each in y * 4 for relation in each)


@pytest.mark.parametrize("text", ["", " \n", "...", "x" * 50_000], ids=len)
def test_odd_texts_get_an_answer(parser, text):
    parsed = parser.parse(text)
    assert len(parsed.to_frame()) == len(parsed.relations)
    assert "".join(text.split()[:1]) in parsed.to_html()


def test_a_text_with_no_sentence_ends_says_so(parser):
    with pytest.warns(UserWarning, match="no sentence ends"):
        parser.parse("we left because it rained and " * 200)


def test_another_language_is_refused_unless_it_is_given(parser):
    text = "下雨了，所以比赛取消了。大家都回家了。"
    with pytest.raises(ValueError, match=r"(?s)rain\.txt.*zh-small"):
        parser.predict(["Ann left.", Document(text, name="rain.txt")])
    assert parser.parse(text, language="en").document.language == "en"


def test_probabilities_cover_the_senses(parser, toy):
    for relation in parser.parse(toy[0][20]).relations:
        assert sum(relation.probabilities.values()) == pytest.approx(1, abs=1e-4)
        assert max(relation.probabilities, key=relation.probabilities.get) == relation.sense
        assert set(relation.probabilities) <= set(parser.senses_)
    assert toy[1][20][0].probabilities is None


def test_a_lower_threshold_only_adds_relations(toy, make_parser):
    parser = make_parser(max_epochs=3).fit(*toy)
    everything = parser.set_params(threshold=0).parse(toy[0][0]).relations
    threshold = np.median([each.confidence for each in everything])
    surer = parser.set_params(threshold=threshold).parse(toy[0][0]).relations
    assert surer == [each for each in everything if each.confidence >= threshold]


def test_a_weak_parser_still_gives_implicit_relations(toy, make_parser):
    found = make_parser(learning_rate=1e-3).fit(*toy).parse(toy[0][0]).relations
    assert any(not each.connective for each in found)


def test_headings_and_speakers_are_in_no_argument(parser):
    parsed = parser.parse("Results\n\nAnn Lee: Cy left because Di stayed in.\nBo Chen: Di left.")
    table = parsed.to_frame()
    assert table[["arg1", "arg2", "speaker"]].values.tolist() == [
        ["Cy left", "Di stayed in", "Ann Lee"]
    ]


def test_a_list_after_a_lead_in_is_one_argument(parser):
    table = parser.parse("Ann left because:\n\n- Bo ran home\n- Cy fed the cat\n").to_frame()
    assert table[["arg1", "arg2"]].values.tolist() == [["Ann left", "Bo ran home … Cy fed the cat"]]
    for each in parser.parse("Ann left:\n\n- because Bo ran home\n- Cy fed the cat\n").relations:
        assert set(each.connective.tokens).isdisjoint(each.arg2.tokens)


@settings(max_examples=20)
@given(st.randoms(use_true_random=False))
def test_noise_changes_no_relation(parser, toy, random):
    clean = random.choice(toy[0]).text
    noises = ["\u00ad", "\u200b", "\x00", "", "", ""]
    noisy = re.sub(r"(?<=[a-z]{2})(?=[a-z]{2})", lambda _: random.choice(noises), clean)
    noisy = noisy.replace("because", "be-\ncause").replace("home.", "home.[3]")
    columns = ["type", "sense", "connective", "arg1", "arg2", "confidence"]
    assert parser.parse(noisy).to_frame()[columns].equals(parser.parse(clean).to_frame()[columns])


def test_only_the_types_of_the_training_documents_are_found(toy, make_parser):
    X, y = toy
    explicit = [[each for each in relations if each.type == "Explicit"] for relations in y]
    parser = make_parser(learning_rate=1e-6, threshold=0).fit(X[:2], explicit[:2])
    assert {each.type for found in parser.predict(X[:5]) for each in found} <= {"Explicit"}
    assert "EntRel" not in parser.senses_


def test_chinese_in_either_script_with_or_without_spaces(make_parser):
    document = Document("虽然下雨，但是比赛继续。")
    spans = map(document.span, ([(7, 11)], [(2, 4)], [(0, 2), (5, 7)]))
    gold = [Relation("Explicit", "Comparison.Concession", *spans)]
    parser = make_parser(max_epochs=60, dropout=0).fit([document], [gold])
    (found,) = parser.parse(document).relations
    assert labels([found]) == labels(gold)
    assert parser.parse(document).to_frame().connective[0] == "虽然 … 但是"
    (other,) = parser.parse("雖然 下雨 ， 但是 比賽 繼續 。").relations
    assert (other.arg1.text, other.confidence) == ("比賽 繼續", found.confidence)


def test_a_suffix_can_be_a_connective(make_parser):
    X, y = [], []
    for stem, suffix in product(["gelir", "gider"], ["ken", "se", "ince"]):
        X.append(document := Document(f"Ali {stem}{suffix} biz çıktık.", language="tr"))
        end = 9 + len(suffix)
        spans = map(document.span, ([(end + 1, end + 11)], [(0, 9)], [(9, end)]))
        y.append([Relation("Explicit", "Temporal", *spans)])
    parser = make_parser(max_epochs=40, dropout=0).fit(X, y)
    assert labels(parser.parse(X[0]).relations) == labels(y[0])


def test_a_seed_fixes_the_result_and_leaves_torch_alone(toy, make_parser):
    state = torch.get_rng_state()
    first, second, other = (make_parser(random_state=s).fit(*toy).history_ for s in (0, 0, 1))
    assert first == second != other
    assert torch.equal(state, torch.get_rng_state())


def test_validation_documents_choose_the_epoch(toy, make_parser):
    X, y = toy
    parser = make_parser(max_epochs=6).fit(X[:8], y[:8], X_val=X[20:], y_val=y[20:])
    scores = [epoch["dev_f1"] for epoch in parser.history_]
    assert scores[parser.best_epoch_ - 1] == max(scores)
    with pytest.raises(ValueError, match="go together"):
        parser.fit(X, y, X_val=X)


def test_cross_validation_and_a_search_of_the_sense_classifier(toy, make_parser):
    X, y = (each[:6] for each in toy)
    scores = cross_val_score(make_parser(), X, y, groups=range(6), cv=GroupKFold(2))
    assert np.isfinite(scores).all()
    parser = make_parser(sense_classifier=MaxEntClassifier("word_pairs"))
    search = GridSearchCV(parser, {"sense_classifier__C": [0.5, 2]}, cv=2, error_score="raise")
    best = search.fit(X, y).best_estimator_
    assert search.best_params_["sense_classifier__C"] == best.sense_classifier_.C


def test_the_sense_classifier_labels_just_the_implicit_relations(parser, toy):
    X, y = toy
    pairs = [("It rained.", "Bo left."), ("Ann left", "to save time.")]
    classifier = make_pipeline(WordPairs(min_df=1), LinearSVC()).fit(pairs, ["Weather", "Time"])
    other = pickle.loads(pickle.dumps(parser))
    other.sense_classifier_ = classifier
    for found, gold in zip(other.parse(X[20]).relations, y[20], strict=True):
        assert found.sense in (("Weather", "Time") if gold.type == "Implicit" else gold.senses)


def test_a_saved_parser_predicts_the_same(parser, toy, tmp_path):
    save_model(parser, tmp_path / "parser.skops")
    assert load_model(tmp_path / "parser.skops").predict(toy[0][:2]).tolist() == list(
        parser.predict(toy[0][:2])
    )


@pytest.mark.parametrize("options", [{}, {"lora_rank": 2, "top_layers": 1, "precision": "int8"}])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_an_encoder(toy, make_parser, tiny_model, tmp_path, device, options):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    X, y = toy
    parser = make_parser(encoder=tiny_model, max_epochs=12, device=device, **options)
    parser.set_params(dropout=0, validation_fraction=0.2).fit(X, y)
    assert parser.score(X, y) > 0.5
    save_model(parser.set_params(device="cpu"), tmp_path / "parser.skops")
    assert labels(load_model(tmp_path / "parser.skops").parse(X[0]).relations) == labels(
        parser.parse(X[0]).relations
    )
    assert parser.predict(X)[-1] == parser.parse(X[-1]).relations
    # This tokenizer spells out most words, so a window overflows the encoder's positions.
    assert parser.parse("".join(each.text for each in X)).relations


@pytest.mark.parametrize("marker", ["1.", "12)", "•", "-", "(a)", "2、"])
def test_the_marker_of_a_list_item_is_in_no_argument(parser, marker):
    relations = parser.parse(f"{marker} Ann left because Bo ran home.").relations
    assert [each.arg1.text for each in relations] == ["Ann left"]


def test_a_killed_fit_resumes(toy, make_parser, tmp_path, monkeypatch):
    parser = make_parser(max_epochs=3, checkpoint=tmp_path)
    whole = clone(parser).fit(*toy).history_
    step, n_steps = torch.optim.AdamW.step, []

    def interrupted(self):
        n_steps.append(1)
        if len(n_steps) == 15:
            raise KeyboardInterrupt
        return step(self)

    monkeypatch.setattr(torch.optim.AdamW, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        parser.fit(*toy)
    with pytest.raises(NotFittedError):
        parser.parse("Ann left.")
    assert parser.fit(*toy).history_ == whole
    assert len(n_steps) == 15 + 22


def test_relations_that_cannot_be_learned_are_counted(toy, make_parser):
    X, y = toy
    first, last = (X[0].span([X[0].sentences[i]]) for i in (0, -1))
    with pytest.warns(UserWarning, match="1 with the same place.*1 with no connective"):
        make_parser().fit(X[:1], [[*y[0], y[0][0], Relation("Implicit", "Cause", first, last)]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X, y[::-1]), "same order"),
        (lambda X, y: (X, y[1:]), "inconsistent numbers"),
        (lambda X, y: (X, ["Cause"] * len(X)), "Row 0 of y"),
        (lambda X, y: (X, [[]] * len(X)), "no relation"),
        (lambda X, y: (X[0], y[0]), "single text"),
    ],
)
def test_bad_data(toy, make_parser, change, message):
    with pytest.raises(ValueError, match=message):
        make_parser().fit(*change(*toy))


@pytest.mark.parametrize(
    "settings", [{"hidden_size": 30}, {"threshold": 50}, {"n_layers": 0}, {"lora_rank": 2}]
)
def test_bad_parameters(toy, make_parser, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        make_parser(**settings).fit(*toy)
