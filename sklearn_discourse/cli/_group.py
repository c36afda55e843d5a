"""A group of commands whose errors and warnings are one line each."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from sklearn_discourse.cli._options import READING_NAMES

# What the library raises for bad input, bad settings, a missing file or a missing extra.
_MISTAKES = (ValueError, TypeError, OSError, ImportError)
_KEYWORD = re.compile(rf"(?<= )({'|'.join(READING_NAMES)})=('[\w-]+'|True|False|None)?(?![\w/])")

_HINTS = {
    "SyntaxParser": "Here, train with --parser.",
    'parser="': "Here, train with --parser.",
    "load_brat": "Here, that is a model trained with --model deepcx.",
}


class OneLineGroup(click.Group):
    """Turn a user's mistake into one line and a non-zero exit, unless ``--traceback`` is given."""

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _short_usage_errors():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with _short_usage_errors(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:  # click ends quietly when `head` has read enough.
                raise
            except _MISTAKES as error:
                if ctx.params["traceback"]:
                    raise
                raise click.ClickException(_reworded(error)) from None


@contextmanager
def _short_usage_errors() -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        advice = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
        raise click.UsageError(" ".join(error.format_message().split()) + advice) from None


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    click.echo(f"Warning: {_reworded(message)}", err=True)


def _reworded(message: object) -> str:
    """Put a message of the library on one line, with options in place of keyword arguments."""
    line = _KEYWORD.sub(_as_option, " ".join(str(message).split()))
    return next((f"{line} {hint}" for name, hint in _HINTS.items() if name in line), line)


def _as_option(keyword: re.Match[str]) -> str:
    name, value = keyword[1].replace("_", "-"), (keyword[2] or "").strip("'")
    if name in ("header", "quoted"):
        return f"--no-{name}" if value == "False" else f"--{name}"
    if value in ("None", "False"):
        return "leaving out --split" if name == "split" else f"--{name} none"
    return f"--{name} {value}".rstrip()
