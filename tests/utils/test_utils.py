import pytest

from sklearn_discourse.utils.cache import BoundedCache
from sklearn_discourse.utils.extras import import_extra
from sklearn_discourse.utils.files import atomic_path


def test_cache_drops_the_least_recently_used():
    cache = BoundedCache(10)
    cache.put("a", 1, size=4)
    cache.put("b", 2, size=4)
    cache.get("a")
    cache.put("c", 3, size=4)
    cache.put("too big", 4, size=11)
    assert [cache.get(key) for key in ("a", "b", "c", "too big")] == [1, None, 3, None]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write(text, *, interrupt):
        with atomic_path(tmp_path / "file") as scratch:
            scratch.write_text(text)
            if interrupt:
                raise KeyboardInterrupt

    write("old", interrupt=False)
    with pytest.raises(KeyboardInterrupt):
        write("new", interrupt=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_missing_extra_gives_the_install_command():
    with pytest.raises(ImportError, match=r'pip install "\.\[parse\]"'):
        import_extra("no_such_library", extra="parse")
