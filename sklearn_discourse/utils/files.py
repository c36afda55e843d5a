"""Where files are cached, and how they are written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

PathLike = str | os.PathLike[str]


def cache_folder() -> Path:
    """Return the folder for downloads and converted vector files."""
    import pooch

    chosen = os.environ.get("SKLEARN_DISCOURSE_CACHE")
    return Path(chosen or pooch.os_cache("sklearn_discourse")).expanduser()


def file_stamp(path: PathLike) -> tuple[str, int, int]:
    """Identify a file's present state without reading it: its place, size and time."""
    path = Path(path).expanduser().resolve()
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block ends without an error."""
    path = Path(path).expanduser()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    # A folder beside the target keeps the suffix and the usual permissions, and one file system.
    with TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        scratch = Path(folder, path.name)
        yield scratch
        scratch.replace(path)
