import math
import random
from collections import Counter
from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_discourse import BrownClusters
from sklearn_discourse.words import _brown
from sklearn_discourse.words._brown import count_bigrams
from sklearn_discourse.words._class_bigrams import ClassBigrams

texts = st.lists(st.lists(st.sampled_from("abcdefghij"), min_size=1, max_size=9), min_size=1)


def random_text(seed, n_words=14, n_sentences=60):
    rng = random.Random(seed)
    words = [f"w{number}" for number in range(n_words)]
    weights = [1 / rank for rank in range(1, n_words + 1)]
    return [rng.choices(words, weights, k=rng.randint(1, 9)) for _ in range(n_sentences)]


def mutual_information(text, classes):
    """The objective from its definition. Words without a class share one."""
    rows = [["edge", *(classes.get(word, "rare") for word in words), "edge"] for words in text]
    bigrams = [bigram for row in rows for bigram in pairwise(row)]
    left, right = map(Counter, zip(*bigrams, strict=True))
    total = len(bigrams)
    return sum(
        n / total * math.log(n * total / (left[a] * right[b]))
        for (a, b), n in Counter(bigrams).items()
    )


def merged(classes, kept, absorbed):
    return {word: kept if label == absorbed else label for word, label in classes.items()}


def settle(text, n_classes, min_count=1):
    counts, bigrams = count_bigrams(text, min_count)
    model = ClassBigrams(bigrams, min(n_classes, len(counts)))
    while model.exchange():
        pass
    return model, dict(zip(counts, model.labels.tolist(), strict=True))


@given(texts, st.integers(1, 6))
def test_no_single_move_improves_the_settled_classes(text, n_classes):
    model, classes = settle(text, n_classes)
    assert set(classes.values()) == set(range(model.n_classes))
    moves = [classes | {word: label} for word in classes for label in range(model.n_classes)]
    best = max(mutual_information(text, move) for move in moves)
    assert mutual_information(text, classes) == pytest.approx(best, abs=1e-7)


@given(texts, st.integers(2, 10))
def test_each_merge_loses_least(text, n_classes):
    model, classes = settle(text, n_classes)
    for kept, absorbed in model.agglomerate():
        options = combinations(set(classes.values()), 2)
        best = max(mutual_information(text, merged(classes, *pair)) for pair in options)
        classes = merged(classes, kept, absorbed)
        assert mutual_information(text, classes) == pytest.approx(best, abs=1e-9)
    assert len(set(classes.values())) == 1


@pytest.mark.parametrize("seed", range(3))
def test_gains_are_the_changes_in_the_objective(seed):
    text = random_text(seed)
    model, classes = settle(text, 5, min_count=8)
    assert len(classes) < 14
    n_bigrams = sum(len(words) + 1 for words in text)
    before = mutual_information(text, classes)
    for first, second in combinations(range(5), 2):
        change = mutual_information(text, merged(classes, first, second)) - before
        assert model._gains(model._as_item(first))[second] / n_bigrams == pytest.approx(change)


@pytest.mark.parametrize("seed", range(3))
def test_the_tree_is_that_of_brute_force_agglomeration(seed):
    text = random_text(seed)
    classes = {word: frozenset([word]) for words in text for word in words}
    expected = set(classes.values())

    def joined(pair):
        union = pair[0] | pair[1]
        return classes | dict.fromkeys(union, union)

    while len(groups := set(classes.values())) > 1:
        options = map(joined, combinations(groups, 2))
        classes = max(options, key=lambda option: mutual_information(text, option))
        expected |= set(classes.values())
    table = BrownClusters(14).train(text)
    nodes = {frozenset(words) for depth in range(14) for words in table.groups(depth).values()}
    assert nodes == expected


def test_it_finds_the_parts_of_speech_of_a_toy_grammar():
    rng = random.Random(0)
    parts = [["a", "some", "the"], ["cat", "dog", "fox", "owl"], ["ate", "ran", "sat"]]
    text = [" ".join(map(rng.choice, parts)) for _ in range(200)]
    assert sorted(map(sorted, BrownClusters(3).train(text).groups().values())) == sorted(parts)


def test_bit_strings_are_the_leaves_of_a_full_binary_tree():
    paths = list(BrownClusters(9).train(random_text(0, n_words=40)).groups())
    assert len(paths) == 9
    assert not any(longer.startswith(bits) for bits, longer in pairwise(paths))
    assert sum(2 ** -len(bits) for bits in paths) == 1


def test_neither_order_nor_chunks_nor_empty_sentences_matter(monkeypatch):
    text = random_text(1, n_words=40)
    expected = BrownClusters(6).train(text).groups()
    monkeypatch.setattr(_brown, "_CHUNK_TOKENS", 10)
    assert BrownClusters(6).train([[], *text[::-1], []]).groups() == expected


def test_the_corpus_wins_over_the_training_text(tmp_path):
    (tmp_path / "text").write_text("rain fell\nsnow fell\n")
    table = BrownClusters(corpus=tmp_path / "text").train(["other words"])
    assert list(table) == ["fell", "rain", "snow"]
    assert table.n_clusters == 3


def test_rare_words_get_no_cluster():
    assert BrownClusters(min_count=2).train(["rain fell", "snow fell"]).groups() == {"0": ["fell"]}


def test_the_same_text_is_clustered_once():
    assert BrownClusters(3).train(random_text(2)) is BrownClusters(3).train(random_text(2))


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (BrownClusters(0), "n_clusters must be"),
        (BrownClusters(10_001), "at most 10,000"),
        (BrownClusters(max_passes=0), "max_passes must be"),
        (BrownClusters(min_count=9), "lower min_count"),
        (BrownClusters(corpus=[""]), "more text"),
    ],
)
def test_bad_settings_are_refused(recipe, message):
    with pytest.raises(ValueError, match=message):
        recipe.train(["rain fell"])
