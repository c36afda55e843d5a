import pickle
import tracemalloc

import joblib
import numpy as np
import psutil
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from sklearn_discourse import ArgumentPooler, WordVectors
from sklearn_discourse.words._vocabulary import Vocabulary

PAIRS = [("w1 w2", "w3")]


@given(st.lists(st.text(max_size=3), unique=True), st.lists(st.text(max_size=3)))
def test_vocabulary_agrees_with_a_list(words, others):
    vocabulary = Vocabulary(words)
    expected = [words.index(word) if word in words else -1 for word in others + words]
    assert vocabulary.find(others + words).tolist() == expected
    assert list(vocabulary) == words


def test_words_with_one_checksum_are_told_apart():
    twins = ["plumless", "buckeroo"]
    assert Vocabulary(twins).find(twins[::-1]).tolist() == [1, 0]
    assert Vocabulary(twins[:1]).find(twins).tolist() == [0, -1]


@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        (["a"], [[1], [2]], "one row"),
        (["a", "a"], [[1], [2]], "'a' is listed twice"),
        (["a", "b"], [[1], [np.inf]], "'b' is not finite"),
    ],
)
def test_bad_tables_are_refused(words, matrix, message):
    with pytest.raises(ValueError, match=message):
        WordVectors(words, matrix)


def test_the_table_is_read_only_and_unknown_words_are_key_errors():
    vectors = pickle.loads(pickle.dumps(WordVectors(["a"], [[1.0]])))
    with pytest.raises(ValueError, match="read-only"):
        vectors.matrix[0] = 2
    with pytest.raises(KeyError):
        vectors["A"]


@pytest.fixture(scope="module")
def big_table(tmp_path_factory):
    """200 MB of vectors, as a table and as a file."""
    words = [f"w{i}" for i in range(50_000)]
    matrix = np.random.default_rng(0).random((len(words), 1000), dtype=np.float32)
    path = tmp_path_factory.mktemp("big") / "vectors.bin"
    with path.open("wb") as file:
        file.write(b"50000 1000\n")
        file.writelines(f"{w} ".encode() + v.tobytes() for w, v in zip(words, matrix, strict=True))
    return {"table": WordVectors(words, matrix), "path": path}


@pytest.mark.parametrize("kind", ["table", "path"])
def test_clones_share_a_table(big_table, kind):
    pooler = ArgumentPooler(big_table[kind]).fit(PAIRS)
    tracemalloc.start()
    clones = [clone(pooler).fit(PAIRS) for _ in range(10)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert all(np.shares_memory(copy.vectors_.matrix, pooler.vectors_.matrix) for copy in clones)


@pytest.mark.skipif(not psutil.LINUX, reason="reads the memory maps of Linux")
@pytest.mark.parametrize("kind", ["table", "path"])
def test_workers_map_a_table(big_table, kind):
    def backing_of_table(pooler):
        address = pooler.fit(PAIRS).vectors_.matrix.ctypes.data
        for region in psutil.Process().memory_maps(grouped=False):
            start, end = (int(bound, 16) for bound in region.addr.split("-"))
            if start <= address < end:
                return region.path, region.anonymous

    pooler = ArgumentPooler(big_table[kind])
    backings = joblib.Parallel(2)(joblib.delayed(backing_of_table)(clone(pooler)) for _ in range(4))
    ((file, private_bytes),) = set(backings)
    assert file.startswith("/")
    assert private_bytes == 0


def test_a_saved_estimator_outlives_its_vector_file(tmp_path, monkeypatch):
    monkeypatch.setenv("SKLEARN_DISCOURSE_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "vectors.txt"
    path.write_text("w1 1\nw2 2\nw3 4\n")
    saved = pickle.dumps(ArgumentPooler(path).fit(PAIRS))
    path.unlink()
    (tmp_path / "cache").rename(tmp_path / "gone")
    assert pickle.loads(saved).transform(PAIRS).tolist() == [[3, 4]]


def test_a_changed_file_is_read_again(tmp_path):
    path = tmp_path / "vectors.txt"
    for value in (1, 20):
        path.write_text(f"w3 {value}\n")
        assert ArgumentPooler(str(path)).fit_transform(PAIRS).tolist() == [[0, value]]


def test_gensim_vectors_serve_directly():
    kv = KeyedVectors(1)
    kv.add_vectors(["w1", "w3"], [[1], [4]])
    assert ArgumentPooler(kv).fit_transform(PAIRS).tolist() == [[1, 4]]


def test_a_pretrained_table_averages_the_pieces_of_a_word(hub_model):
    import torch
    from transformers import AutoModel, AutoTokenizer

    state = torch.get_rng_state()
    vectors = WordVectors.from_pretrained(hub_model)
    assert torch.equal(torch.get_rng_state(), state)
    table = AutoModel.from_pretrained(hub_model).get_input_embeddings().weight.detach().numpy()
    pieces = AutoTokenizer.from_pretrained(hub_model)(
        "Unrainlike", add_special_tokens=False
    ).input_ids
    assert len(pieces) > 1
    np.testing.assert_allclose(vectors["Unrainlike"], table[pieces].mean(axis=0), atol=1e-6)
    assert "\U0001f9a9" not in vectors

    pooler = pickle.loads(pickle.dumps(ArgumentPooler(vectors, "max").fit(PAIRS)))
    expected = [*np.maximum(vectors["Unrainlike"], vectors["day"]), *vectors["[MASK]"]]
    np.testing.assert_allclose(pooler.transform([("Unrainlike day", ["[MASK]"])])[0], expected)
