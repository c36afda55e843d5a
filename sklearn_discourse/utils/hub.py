"""Loading from Hugging Face without side effects."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from sklearn_discourse.utils.extras import import_extra


@contextmanager
def quiet_transformers() -> Iterator[ModuleType]:
    """Yield ``transformers``, keeping torch's generator as it is and load reports unprinted.

    The reports list heads that we do not use, and advise training that is not needed.
    """
    transformers = import_extra("transformers", extra="transformers")
    import torch

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        with torch.random.fork_rng(devices=[]):
            yield transformers
    finally:
        transformers.logging.set_verbosity(verbosity)
