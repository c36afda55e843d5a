"""Reading one brat document: its text, and the causal events that point into it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sklearn_discourse.datasets._files import CorpusError, error_at, read_lines, visible_files

CAUSAL_TYPES = ("Consequence", "Motivation", "Purpose")
NON_CAUSAL = "NonCausal events"

_ROLES = {"cause": "cause", "effect": "effect", "means": "means", "arg0": "cause", "arg1": "effect"}
_SPAN = re.compile(r"(T\S+)\t(\S+) ([0-9]{1,12} [0-9]{1,12}(?:;[0-9]{1,12} [0-9]{1,12})*)\t(.*)")
_EVENT = re.compile(r"(E\S+)\t([^\s:]+:\S+(?: +[^\s:]+:\S+)*)\s*")
# Attributes, relations, normalisations, equivalences and notes.
_IGNORED = re.compile(r"[AMRN#*]\S*\t")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")

Pieces = list[tuple[int, int]]
#: The pieces of text in the connective and in each role that the event has.
Event = dict[str, Pieces]


class _Span(NamedTuple):
    line: int
    kind: str
    pieces: Pieces
    text: str


def annotation_files(path: Path) -> list[Path]:
    """List the ``.ann`` files under a folder, or the one that belongs to a file."""
    if path.suffix == ".txt" and not path.is_dir():
        path = path.with_suffix(".ann")
    return [file for file in visible_files(path) if file.suffix == ".ann"]


def read_document(path: Path, encoding: str = "utf-8") -> str:
    """Read a text as brat counts it, with its carriage returns and any byte order mark."""
    try:
        text = path.read_bytes().decode(encoding)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise error_at(path, None, f"this is not {encoding.upper()} text. Save it as UTF-8.")
    return text


def read_standoff(
    path: Path, dropped: Counter[str], caveats: Counter[str]
) -> tuple[str, list[Event]]:
    """Return the text beside an ``.ann`` file and its causal events, and count the others."""
    spans, events = _read_lines(path)
    beside = path.with_suffix(".txt")
    if not beside.is_file():
        raise CorpusError(
            f"{path} holds only offsets, and {beside.name} is not beside it. Add the text, or "
            "pass only the documents that have theirs."
        )
    text, spans = _aligned(read_document(beside), spans, path, caveats)
    # A brat project that declares the causal types as entities marks connectives in this way.
    triggers = {links[0][1] for _, links in events}
    dropped.update(
        "connectives with no event (E line)"
        for name, span in spans.items()
        if span.kind.capitalize() in CAUSAL_TYPES and name not in triggers
    )
    causal = []
    for line, ((kind, trigger), *arguments) in events:
        if kind.capitalize() not in CAUSAL_TYPES:
            known = kind.casefold() == "noncausal"
            dropped[NON_CAUSAL if known else f"events of the unknown type {kind!r:.40}"] += 1
            continue
        event: Event = {}
        for role, name in [(None, trigger), *arguments]:
            part = "connective" if role is None else _role(role)
            if part is None:
                dropped[f"arguments in the unknown role {role!r:.40}"] += 1
            elif name in spans:
                event.setdefault(part, []).extend(spans[name].pieces)
            else:
                raise error_at(path, line, f"{name!r:.40} is not a span (a T line) of this file.")
        causal.append(event)
    return text, causal


def _role(name: str) -> str | None:
    # brat numbers a repeated role: Means, Means2.
    return _ROLES.get(name.casefold()) or _ROLES.get(name.casefold().rstrip("0123456789"))


def _read_lines(path: Path) -> tuple[dict[str, _Span], list[tuple[int, list[list[str]]]]]:
    spans, events = {}, []
    defined: dict[str, int] = {}
    for number, line in read_lines(path):
        line = line.removesuffix("\n")
        if not line.strip() or _IGNORED.match(line):
            continue
        if match := _SPAN.fullmatch(line):
            pieces = [(int(a), int(b)) for a, b in map(str.split, match[3].split(";"))]
            spans[match[1]] = _Span(number, match[2], pieces, match[4])
        elif match := _EVENT.fullmatch(line):
            events.append((number, [pair.split(":", 1) for pair in match[2].split()]))
        else:
            raise error_at(
                path,
                number,
                r"expected brat's fields with tabs between them, as in 'T1\tArgument 0 3\tIce' "
                rf"or 'E1\tConsequence:T2 Cause:T1'; got {line!r:.60}.",
            )
        if defined.setdefault(match[1], number) != number:
            problem = f"{match[1]!r:.40} is already defined in line {defined[match[1]]}."
            raise error_at(path, number, problem)
    return spans, events


def _aligned(
    text: str, spans: dict[str, _Span], path: Path, caveats: Counter[str]
) -> tuple[str, dict[str, _Span]]:
    """Return the text and the spans as they were when every span held the words that it stores."""
    n_fitting, misfit, found = -1, None, ""
    for causes, original, moved in _countings(text, spans):
        wrong = [name for name, span in moved.items() if not _fits(span, original)]
        if not wrong:
            caveats.update(causes)
            return original, moved
        if len(spans) - len(wrong) > n_fitting:
            n_fitting, misfit = len(spans) - len(wrong), moved[wrong[0]]
            found = _covered(misfit, original)
    assert misfit is not None
    raise error_at(
        path,
        misfit.line,
        f"the span stores {misfit.text!r:.60}, but {path.stem}.txt has {found!r:.60} there; "
        f"{len(spans) - n_fitting:,} of {len(spans):,} spans differ. {_why(text, spans, misfit)}",
    )


def _countings(
    text: str, spans: dict[str, _Span]
) -> Iterator[tuple[list[str], str, dict[str, _Span]]]:
    """Yield the text as it is, then as it was before the changes that git and editors make."""
    unix = text.replace("\r\n", "\n")
    forms: dict[str, list[str]] = {text: []}
    forms.setdefault(unix, ["given Windows line ends after annotation"])
    forms.setdefault(unix.replace("\n", "\r\n"), ["given Unix line ends after annotation"])
    for form, causes in list(forms.items()):
        if form.startswith("\ufeff"):
            forms[form[1:]] = [*causes, "given a byte order mark after annotation"]
        else:
            forms[f"\ufeff{form}"] = [*causes, "stripped of a byte order mark after annotation"]
    for form, causes in forms.items():
        yield causes, form, spans
        # Java and JavaScript count an emoji or a rare Chinese character as two.
        if wide := [match.start() + n for n, match in enumerate(_ASTRAL.finditer(form))]:
            moved = {name: _in_characters(span, wide) for name, span in spans.items()}
            yield [*causes, "annotated with offsets in UTF-16 units"], form, moved


def _in_characters(span: _Span, wide: list[int]) -> _Span:
    pieces = [(a - bisect_left(wide, a), b - bisect_left(wide, b)) for a, b in span.pieces]
    return span._replace(pieces=pieces)


def _covered(span: _Span, text: str) -> str:
    return " ".join(text[start:end] for start, end in span.pieces)


def _fits(span: _Span, text: str) -> bool:
    # A line of the file cannot hold a line break, so tools differ in the space that they store.
    inside = all(start <= end <= len(text) for start, end in span.pieces)
    return inside and _covered(span, text).split() == span.text.split()


def _why(text: str, spans: dict[str, _Span], misfit: _Span) -> str:
    as_bytes = text.encode().decode("latin-1")
    if all(
        _fits(span._replace(text=span.text.encode().decode("latin-1")), as_bytes)
        for span in spans.values()
    ):
        return "The offsets count bytes, where brat counts characters. Convert them."
    if _stands_elsewhere(misfit, text):
        return (
            "The words stand elsewhere, so characters were added or removed before them after "
            "annotation, perhaps only spaces. Restore the text as it was annotated."
        )
    return "The text or the span was edited after annotation, or this is another document's text."


def _stands_elsewhere(span: _Span, text: str) -> bool:
    if " ".join(span.text.split()) in " ".join(text.split()):
        return True
    # A span with gaps must be tried as a whole, where its first word stands nearest.
    places = re.finditer(re.escape(span.text.split()[0]), text)
    shifts = sorted((place.start() - span.pieces[0][0] for place in places), key=abs)
    return any(
        _fits(span._replace(pieces=[(a + shift, b + shift) for a, b in span.pieces]), text)
        for shift in shifts[:20]
    )
