"""Loading from Hugging Face without side effects, and knowing exactly what was loaded."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from sklearn_discourse.utils.extras import import_extra
from sklearn_discourse.utils.files import file_stamp

_MODEL_SUFFIXES = (".bin", ".json", ".model", ".safetensors", ".txt")
_DIGEST_PREFIX = "sha256:"


@contextmanager
def quiet_transformers() -> Iterator[ModuleType]:
    """Yield ``transformers``, keeping torch's generator as it is and load reports unprinted.

    The reports list heads that we do not use, and advise training that is not needed.
    """
    transformers = import_extra("transformers", extra="transformers")
    import torch

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    # The first releases of transformers 5 can hide this bar only with those of the downloads.
    set_hook = getattr(transformers.logging, "set_tqdm_hook", lambda hook: None)
    hook = set_hook(_without_bar)
    try:
        with torch.random.fork_rng(devices=[]):
            yield transformers
    finally:
        transformers.logging.set_verbosity(verbosity)
        set_hook(hook)


class Checkpoint(NamedTuple):
    """One exact state of a model: a commit on the Hub, or a digest of a folder's files."""

    name: str
    revision: str

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> "Checkpoint":
        """Pin a name or a folder. With `revision`, it must be that one."""
        folder = Path(name).expanduser()
        is_digest = revision is not None and revision.startswith(_DIGEST_PREFIX)
        if not folder.is_dir() and not is_digest:
            return cls(name, _commit(name, revision))
        if not folder.is_dir():
            raise FileNotFoundError(
                f"The encoder's folder {name} is gone. Put it back, or name its new place with "
                "set_params."
            )
        if not (folder / "config.json").is_file():
            raise FileNotFoundError(
                f"There is no config.json in the folder {name}. Give the folder that a model's "
                "and its tokenizer's save_pretrained wrote."
            )
        files = sorted(file for file in folder.iterdir() if file.suffix in _MODEL_SUFFIXES)
        digest = _digest(tuple(map(file_stamp, files)))
        if revision not in (None, digest):
            raise ValueError(
                f"The folder {name} holds revision {digest}, but {revision} is needed. "
                "Restore its files, or fit again with revision=None."
            )
        return cls(str(folder.resolve()), digest)

    def load(self, auto_class: str, **options: Any) -> Any:
        """Call ``from_pretrained`` of the named class. No code of the model's own is run."""
        if not self.revision.startswith(_DIGEST_PREFIX):
            options["revision"] = self.revision
        with quiet_transformers() as transformers:
            loader = getattr(transformers, auto_class)
            return loader.from_pretrained(self.name, trust_remote_code=False, **options)


@lru_cache(maxsize=64)
def _commit(name: str, revision: str | None) -> str:
    """Ask once in a process, so that all folds get the same model and none waits for the Hub."""
    hub = import_extra("huggingface_hub", extra="transformers")
    try:
        config = hub.hf_hub_download(name, "config.json", revision=revision)
    except (OSError, ValueError) as error:
        wanted = name if revision is None else f"{name} (revision {revision})"
        raise OSError(
            f"{wanted} is no folder, and could not be fetched from Hugging Face: {error}"
        ) from error
    return Path(config).parent.name  # The cache keeps each commit's files in a folder of its name.


@lru_cache(maxsize=64)
def _digest(stamps: tuple[tuple[str, int, int], ...]) -> str:
    digest = hashlib.sha256()
    for path, _, _ in stamps:
        with Path(path).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return _DIGEST_PREFIX + digest.hexdigest()[:40]


def _without_bar(make_bar: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return make_bar(*args, **options | {"disable": True})
