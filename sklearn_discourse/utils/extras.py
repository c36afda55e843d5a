"""Imports of the optional libraries."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional library, or say how to install the extra that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This needs {module}, which comes with the {extra!r} extra. "
            f'In your clone of sklearn-discourse, run: pip install ".[{extra}]"'
        ) from error
