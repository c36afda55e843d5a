"""Cleaning that keeps offsets.

A document's prose is as long as its text. A character that is not to be read has a stand-in
there, and `Reading` takes those out and finds the way back.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator

from sklearn_discourse.text._chinese import CHINESE, HAN

Range = tuple[int, int]

#: Stands for what is no part of the prose, such as markup. A span is cut around it.
MARKUP = "\x00"
#: Stands for what a reader does not see, such as a soft hyphen. A span runs through it.
NOISE = "\x01"

LINE_END = r"(?>\r\n?|[\n\v\f\x85\u2028\u2029])"

_STAND_INS = re.compile(f"[{MARKUP}{NOISE}]+")
_INVISIBLE = (
    r"\x01-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffe"
)
_ACCENTS = r"\u0300-\u036f\u3099\u309a"
_HAS_NOISE = re.compile(f"[{_INVISIBLE}{_ACCENTS}]")
# A terminal's codes, a soft hyphen with the line end that it allowed, and the rest.
_NOISE = re.compile(
    r"\x1b(?:\[[0-?]*[@-~]|\(B|\][^\a\x1b\n]*+(?:\a|\x1b\\))"
    rf"|\xad[ \t]*{LINE_END}\s*(?=\w)|[{_INVISIBLE}]"
)
_ACCENTED = re.compile(rf"\w(?:{NOISE}*+[{_ACCENTS}])+")
_LIGATURE = re.compile("[\ufb00-\ufb06]")

_LINE_END_HYPHEN = re.compile(rf"[-‐](?<=[^\W_].)[ \t]*{LINE_END}\s*+(?=(\w[\w-]{{0,40}}))")
# Some programs copy a line end as a space.
_SPACED_HYPHEN = re.compile(r"-(?<=[^\W\d_]{2}-) (?!(?:and|or|to|und|oder)\b)(?=([a-z]{2,40})\b)")
_WORD_BEFORE = re.compile(r"\w[\w-]*\Z")
_WORD_OR_COMPOUND = re.compile(r"\w+(?:-\w+)*")
# As in "short- and long-term" and "Vor- und Nachteile".
_SUSPENDED = re.compile(r"(?:and|or|to) \w+-\w|(?:und|oder) ")
_COMPOUNDING = re.compile("(?i)self|well|half|(?:twen|thir|for|fif|six|seven|eigh|nine)ty")
_COMPOUNDED = frozenset(["based", "driven", "friendly", "oriented", "related", "specific", "term"])
# Chinese wraps its lines inside words.
_CHINESE_WRAP = rf"(?<=[{CHINESE}])[ \t]*+{LINE_END}\s*+(?=[{CHINESE}])"

_NUMBERS = r"(?:note[ ]|[注註][ ]?|\^)?(?!0)\d{1,3}(?:[ ]?[-–,，][ ]?\d{1,3}){0,20}"
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_MARK_OPENING = re.compile(rf"[\[［〔【{_RAISED}†‡①-⑳0-9]\d*")
_FOOTNOTE_MARK = rf"""(?x)
    # In brackets, unless it is a word of the sentence, as in "Okafor et al. [4] agree".
    (?:(?<=\S)|(?![^\]]{{1,90}}\][ ][a-z]))
    # So is an index, as in "x[1]", and what a word leads up to, as in "shown in [3]".
    (?<!\s[b-z])(?<!\b(?:by|in|is|of|to)[ ])(?<!\b[Ss]ee[ ])(?<!=[ ])
    (?:[\[［〔【][ ]?(?:{_NUMBERS}|citation[ ]needed)[ ]?[\]］〕】]
      |(?<=[.,;\]])\[[a-z]\])+
    # Raised, unless it is a power, as in "km²".
    |(?:(?<=[^\W\d_]{{3}})|(?<=[.,;:!?"”’。，；！？{HAN}]))(?:[{_RAISED}]+(?:[,⁻][{_RAISED}]+)*|[†‡]+)
    |(?<=[{HAN}”])[①-⑳](?=[。，；])
    # Raised once, and now glued to the end of a sentence.
    |(?:(?<=[a-z)%][a-z.)][.!?])|(?<=[.!?]["”’])|(?<=[)%]\.)|(?<=\bin[ ][12]\d{{3}}\.))
      (?<!\bpp\.)(?<!\bno\.)(?<!\b[Ff]ig\.)(?<!\b[Vv]ol\.)(?<!\b[Aa]rt\.)
      \d{{1,3}}(?:[-–,]\d{{1,3}})*(?=\s+["“‘(]?[A-Z]|\s*\Z)
"""


class Reading:
    """A stretch of prose without its stand-ins, as `text`, and the way back to its offsets."""

    def __init__(self, prose: str, start: int = 0, end: int | None = None) -> None:
        self.text = piece = prose[start:end]
        self._cuts: list[int] = []
        self._shifts = [start]
        if MARKUP in piece or NOISE in piece:
            self.text = _STAND_INS.sub("", piece)
            n_removed = 0
            for match in _STAND_INS.finditer(piece):
                self._cuts.append(match.start() - n_removed)
                n_removed += len(match[0])
                self._shifts.append(start + n_removed)

    def locate(self, ranges: Iterable[Range]) -> list[Range]:
        """Move ranges of `text` to the prose. None of them opens or ends with a stand-in."""
        cuts, shifts = self._cuts, self._shifts
        if not cuts:
            shift = shifts[0]
            return [(start + shift, end + shift) for start, end in ranges]
        return [
            (start + shifts[bisect_right(cuts, start)], end + shifts[bisect_left(cuts, end)])
            for start, end in ranges
        ]


def find_in(
    prose: str, blocks: Iterable[Range], find: Callable[[str], Iterable[Range]]
) -> list[Range]:
    """Apply `find` to what is read of each block, and return the ranges as offsets of the prose."""
    found = []
    for start, end in blocks:
        reading = Reading(prose, start, end)
        found += reading.locate(find(reading.text))
    return found


def hide(prose: str, ranges: Iterable[Range], stand_in: str = MARKUP) -> str:
    """Put a stand-in for each character of the ranges, which are in order and apart."""
    pieces: list[str] = []
    position = 0
    for start, end in ranges:
        pieces += prose[position:start], stand_in * (end - start)
        position = end
    return "".join([*pieces, prose[position:]])


def stretches(prose: str, start: int, end: int) -> list[Range]:
    """Cut a range of the prose at its markup."""
    piece = prose[start:end]
    if MARKUP not in piece:
        return [(start, end)]
    found = []
    for stretch in piece.split(MARKUP):
        if stretch.strip(NOISE):
            found.append((start, start + len(stretch)))
        start += len(stretch) + 1
    return found


def spelled(prose: str) -> str:
    """Return prose as it is read: with no stand-ins, ligatures opened and accents composed."""
    text = prose.replace(MARKUP, "").replace(NOISE, "")
    if text.isascii():
        return text
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", text)


def is_spelled_out(prose: str) -> bool:
    """Say quickly whether `spelled` would leave the prose as it is."""
    if MARKUP in prose or NOISE in prose:
        return False
    return prose.isascii() or (
        unicodedata.is_normalized("NFC", prose) and not _LIGATURE.search(prose)
    )


def without_noise(prose: str) -> str:
    """Hide control and zero-width characters, and put each accent on its letter."""
    if not _HAS_NOISE.search(prose):
        return prose
    prose = hide(prose, (match.span() for match in _NOISE.finditer(prose)), NOISE)
    return _ACCENTED.sub(_composed, prose)


def _composed(match: re.Match[str]) -> str:
    letter = spelled(match[0])
    return letter.ljust(len(match[0]), NOISE) if len(letter) <= len(match[0]) else match[0]


def with_accents(ranges: list[Range], text: str, prose: str) -> list[Range]:
    """Stretch ranges over the accents of their last letters, which the prose has composed."""
    if text.isascii() or NOISE not in prose:
        return ranges
    stretched = []
    for start, end in ranges:
        while prose.startswith(NOISE, end) and unicodedata.combining(text[end]):
            end += 1
        stretched.append((start, end))
    return stretched


def footnote_marks(text: str) -> list[Range]:
    """Return where the marks of footnotes and citations are, such as ``[1]`` and ``¹``."""
    marks: list[Range] = []
    end = 0
    # Trying the whole pattern at every character would take longer than tokenizing.
    for opening in _MARK_OPENING.finditer(text):
        if opening.start() >= end and (
            mark := re.compile(_FOOTNOTE_MARK).match(text, opening.start())
        ):
            start, stop = mark.span()
            # It takes the space before it along, unless two words would then meet.
            is_glued = re.match("[A-Za-z0-9]", text[stop : stop + 1])
            start -= start > end and text[start - 1] == " " and not is_glued
            if not (
                is_glued and text[start - 1 : start].isascii() and text[start - 1 : start].strip()
            ):
                marks.append((start, stop))
                end = stop
    return marks


def joined_lines(prose: str, blocks: Iterable[Range], *, is_segmented: bool) -> str:
    """Hide the line ends that fall inside words, and the hyphens that only they brought."""
    whole = spelled(prose)
    if _LINE_END_HYPHEN.search(whole):
        words = Counter(_WORD_OR_COMPOUND.findall(whole.lower()))
        prose = hide(prose, find_in(prose, blocks, lambda text: _breaks(text, words)), NOISE)
    if not is_segmented and not whole.isascii() and re.search(_CHINESE_WRAP, whole):
        prose = hide(prose, find_in(prose, blocks, _chinese_wraps), NOISE)
    return prose


def joined_words(prose: str, common_words: Container[str]) -> str:
    """Hide the break in ``be- cause``, if the whole word is common or is used elsewhere."""
    breaks = list(_SPACED_HYPHEN.finditer(prose))
    words = set(_WORD_OR_COMPOUND.findall(prose.lower())) if breaks else set()
    found = []
    for match in breaks:
        before = _WORD_BEFORE.search(prose, max(match.start() - 40, 0), match.start())
        whole = (before[0] + match[1]).lower() if before else ""
        if whole in common_words or whole in words:
            found.append(match.span())
    return hide(prose, found, NOISE)


def _chinese_wraps(text: str) -> Iterator[Range]:
    return (match.span() for match in re.finditer(_CHINESE_WRAP, text))


def _breaks(text: str, words: Counter[str]) -> Iterator[Range]:
    for match in _LINE_END_HYPHEN.finditer(text):
        start, end = match.span()
        before = _WORD_BEFORE.search(text, max(start - 40, 0), start)
        if before and not _SUSPENDED.match(text, end):
            yield start + _is_compound(before[0], match[1], words), end


def _is_compound(first: str, second: str, words: Counter[str]) -> bool:
    """Say whether a word's hyphen is its own. The rest of the document knows best."""
    n_solid, n_hyphenated = (words[spelled(first + mark + second).lower()] for mark in ("", "-"))
    if n_solid != n_hyphenated:
        return n_hyphenated > n_solid
    # As in "state-of-the-art", "COVID-19" and "anti-American". A last hyphen is the next break's.
    word = first + second.rstrip("-")
    if not word.isalpha() or (second[0].isupper() and not word.isupper()):
        return True
    return second in _COMPOUNDED or bool(_COMPOUNDING.fullmatch(first))


def trimmed(text: str, start: int, end: int) -> Range | None:
    """Return a range without the white space at its ends, or None if that is all that it holds."""
    piece = text[start:end].lstrip()
    return (end - len(piece), end - len(piece) + len(piece.rstrip())) if piece else None


# Control characters, those that turn the direction of text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Put text on one line, with escapes for the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], re.sub(r"\s+", " ", text))
