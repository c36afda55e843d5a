import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold

from sklearn_discourse.datasets import adjacent_pairs, load_conll, load_sample
from sklearn_discourse.text import Argument, has_chinese


@pytest.fixture
def corpus(write):
    return load_conll(write("conll"))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_sample(language):
    sample = load_sample(language)
    assert sample.data.shape == (280, 2)
    assert set(sample.target) == {"Comparison", "Contingency", "Expansion", "Temporal"}
    assert len(set(sample.groups)) == 280
    assert all(has_chinese(argument.text) == (language == "zh") for argument in sample.data.flat)
    assert len(list(GroupKFold(7).split(sample.data, groups=sample.groups))) == 7


def test_every_part_of_the_sample_says_what_it_is(corpus):
    for part in (load_sample(), load_sample()[:5], corpus + load_sample()):
        assert "model-written, model-labelled sample whose scores are no benchmark" in repr(part)


def test_sample_refuses_other_languages():
    with pytest.raises(ValueError, match="'en', 'zh'; got 'fr'"):
        load_sample("fr")


@pytest.mark.parametrize(
    ("rows", "ids"),
    [
        (1, [101]),
        (np.int32(-1), [104]),
        (slice(1, 3), [101, 103]),
        ([3, 0], [104, 100]),
        (np.array([True, False, False, True]), [100, 104]),
        ([], []),
    ],
)
def test_indexing_keeps_the_columns_in_step(corpus, rows, ids):
    part = corpus[rows]
    positions = [corpus.ids.tolist().index(each) for each in ids]
    assert part.ids.tolist() == ids
    for name in ("data", "target", "senses", "groups", "types", "splits", "spans", "connectives"):
        assert getattr(part, name).tolist() == getattr(corpus, name)[positions].tolist()


def test_a_column_name_is_no_index(corpus):
    with pytest.raises(TypeError, match=r"such as \.data"):
        corpus["data"]


def test_adding_joins_rows_and_counts(corpus):
    both = corpus + corpus[:1]
    assert both.ids.tolist() == [100, 101, 103, 104, 100]
    assert both.dropped == {"other type": 2}
    assert both.spans.shape == (5, 3)


def test_labelled_and_unlabelled_rows_do_not_mix(corpus):
    with pytest.raises(ValueError, match="cannot mix"):
        corpus + adjacent_pairs("It rained. We left.")


def test_repr_frame_and_pickle(corpus):
    assert repr(corpus) == "<Corpus: 4 relations, 4 senses, 1 document, 1 dropped>"
    first = corpus.to_frame().iloc[0]
    assert (first.arg1, first.sense, first.id) == ("It rained all day", corpus.target[0], 100)
    copy = pickle.loads(pickle.dumps(corpus))
    assert isinstance(copy.data[0, 0], Argument)
    assert copy.data.tolist() == corpus.data.tolist()
    assert copy.spans.tolist() == corpus.spans.tolist()


def test_loading_does_not_import_torch(write):
    code = (
        "import sys; from sklearn_discourse.datasets import load_corpus, load_sample; "
        "load_sample(); load_corpus(sys.argv[1:]); sys.exit('torch' in sys.modules)"
    )
    paths = map(write, ["gum", "conll", "pdtb3", "disrpt", "xlsx"])
    subprocess.run([sys.executable, "-c", code, *paths], check=True)
