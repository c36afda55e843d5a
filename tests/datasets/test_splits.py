import numpy as np
import pytest
import sklearn
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score

from sklearn_discourse.datasets import SectionKFold, load_pdtb

DOCUMENTS = np.array([f"wsj_{section:02}01" for section in range(25)])


@pytest.mark.parametrize(
    ("protocol", "train", "dev", "test"),
    [
        ("lin", range(2, 22), [22], [23]),
        ("conll", range(2, 22), [22], [23]),
        ("ji", range(2, 21), [0, 1], [21, 22]),
        ("pitler", range(2, 21), [0, 1], [21, 22]),
        ("patterson", range(2, 23), [0, 1], [23, 24]),
    ],
)
def test_named_splits(write, protocol, train, dev, test):
    file = write("pdtb2") / "23/wsj_2301.pipe"
    first = file.read_text().splitlines(keepends=True)[0]
    file.write_text("".join(first.replace("|23|", f"|{section:02}|") for section in range(25)))
    for split, sections in {"train": train, "dev": dev, "test": test}.items():
        corpus = load_pdtb(file, split=split, protocol=protocol)
        assert corpus.groups.tolist() == DOCUMENTS[list(sections)].tolist()
        assert corpus.dropped == {"other split": 25 - len(sections)}
    assert len(load_pdtb(file, protocol=protocol)) == 25
    assert len(load_pdtb(file, protocol=protocol, split=["dev", "test"])) == len(dev + test)


@pytest.mark.parametrize("groups", [DOCUMENTS, np.arange(25)])
def test_the_twelve_folds(groups):
    folds = list(SectionKFold().split_with_dev(DOCUMENTS, groups=groups))
    assert len(folds) == SectionKFold().get_n_splits() == 12
    for k, (train, dev, test) in enumerate(folds):
        assert set(dev) == {2 * k, 2 * k + 1}
        assert set(test) == {(2 * k + 23) % 25, (2 * k + 24) % 25}
        assert sorted([*train, *dev, *test]) == list(range(25))


@pytest.mark.parametrize("routing", [False, True])
def test_it_serves_as_cv(routing):
    given = {"params": {"groups": DOCUMENTS}} if routing else {"groups": DOCUMENTS}
    y = np.arange(25) >= 23
    with sklearn.config_context(enable_metadata_routing=routing):
        scores = cross_val_score(DummyClassifier(), DOCUMENTS, y, cv=SectionKFold(), **given)
    assert scores.tolist() == [0] + [1] * 11


@pytest.mark.parametrize(
    ("groups", "message"),
    [(None, "pass groups"), (["talk"] * 25, "use GroupKFold"), ([2] * 25, "split=None")],
)
def test_unfit_groups(groups, message):
    with pytest.raises(ValueError, match=message):
        next(SectionKFold().split(DOCUMENTS, groups=groups))
