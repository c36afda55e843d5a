"""The paragraphs, headings and list items of a plain text, told from the shape of its lines."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sklearn_discourse.io._pages import PAGE_NUMBER, page_furniture
from sklearn_discourse.text._chinese import CHINESE, HAN, has_chinese
from sklearn_discourse.text._cleaning import Range, find_in, hide, trimmed
from sklearn_discourse.text._languages import Language
from sklearn_discourse.text._sentences import sentence_spans
from sklearn_discourse.text._speakers import opens_turn

PARAGRAPH_RULES = "auto", "blank", "line"

_BREAKS = "\r\n\v\f\x85\u2028\u2029"
_STOPS = tuple(".!?。！？…:：")
_CLOSERS = " \"'”’»)）」』*_"
_CHINESE_INDENT = "\u3000\u3000"
_NUMERAL = "[一二三四五六七八九十]{1,3}"

LIST_MARKER = re.compile(
    r"(?:[-*+•◦▪‣·]|\d{1,2}[.)]|\(?[a-h]\)|\(\d{1,2}\))[ \t]+|[•◦▪‣●\uf0a7\uf0b7①-⑳]"
    # Not an estimate, as in 十五、六岁.
    rf"|\d{{1,2}} ?、|{_NUMERAL} ?、(?! ?{_NUMERAL} ?[、岁歲月个個年天点點次百千万萬])"
    rf"|[（(] ?(?:\d{{1,2}}|{_NUMERAL}) ?）"
    rf"|\d{{1,2}}[.．](?=[{HAN}])|第{_NUMERAL}[条條][ \u3000]"
)
_RULE = re.compile(r"(?m)^[ \t]*+([-=*_])(?: ?\1){2,}+(?=[ \t\r]*$)")
_SECTION_NUMBER = re.compile(
    r"#{1,6} |(?:\d{1,2}(?:\.\d{1,2})*\.?|[IVX]{1,5}\.) +(?=[^\W\da-z])"
    rf"|[（(]{_NUMERAL}[）)](?=.)"
)
_NO_HEADING = re.compile(
    r"""\A[-–—"“„«‘'「『(（\[*•]|[,;，；、–—-]\Z|[a-z]{2}[.!?] |[。！？；]|[.!?:：…][\W_]*\Z"""
)
# Words that make a line a clause, which has only lost its full stop.
_CLAUSE = re.compile(
    r"(?i)\A(?!(?:\S+ )?(?:how|what|when|where|who|why)\b).*"
    r"\b(?:i|we|you|he|she|it|they|was|were|because|although|but|so|will|would|has|have"
    r"|yes|yeah|okay|ok|oh|uh|um|thanks)\b|\A(?:and|well|that's) "
    r"|[，,].*[，,]|因为|所以|但是|虽然|[了吧呢啊吗]\Z"
)
_DANGLING = re.compile(
    r"(?:\b(?:an?|and|as|at|by|for|from|in|of|on|or|that|the|to|with)|[,，、])\Z"
)
_MOST_HEADING_WORDS, _MOST_HEADING_HANZI = 12, 25
_MOST_HEADINGS_IN_A_ROW = 4


class _Line(NamedTuple):
    """A line that is not blank. Its range and its text have no white space at their ends."""

    start: int
    end: int
    text: str
    indent: str
    blanks_before: int
    opens_page: bool

    @property
    def is_finished(self) -> bool:
        return self.text.rstrip(_CLOSERS).endswith(_STOPS)

    @property
    def is_dangling(self) -> bool:
        last = self.text[-6:]
        return (
            _DANGLING.search(last.lower() if last.isupper() and last[-2:] != " A" else last)
            is not None
        )


def has_lines(text: str) -> bool:
    """Say whether there is a line break."""
    return not text.isprintable() and any(mark in text for mark in _BREAKS)


def plain_paragraphs(
    text: str, rule: str, language: Language, speakers: Collection[str | None]
) -> list[Range]:
    """Return the paragraphs of a plain text, where `rule` is one of `PARAGRAPH_RULES`."""
    if not has_lines(text):
        return [span] if (span := trimmed(text, 0, len(text))) else []
    lines = _lines(text)
    if rule == "line" or len(lines) < 2:
        return [(line.start, line.end) for line in lines]
    if rule == "blank":
        firsts = [number for number, line in enumerate(lines) if number and line.blanks_before]
    else:
        firsts = list(_Page(lines, language, speakers).first_lines())
    bounds = pairwise([0, *firsts, len(lines)])
    return [(lines[first].start, lines[stop - 1].end) for first, stop in bounds]


def without_furniture(prose: str) -> str:
    """Hide ruled lines, running heads and page numbers."""
    for find in (_ruled_lines, _printed_furniture):
        prose = hide(prose, find_in(prose, [(0, len(prose))], find))
    return prose


def _ruled_lines(text: str) -> list[Range]:
    """Return the lines of dashes or stars that underline a heading or part two scenes."""
    if not any(rule in text for rule in ("---", "===", "***", "* *", "___")):
        return []
    return [match.span() for match in _RULE.finditer(text)]


def _printed_furniture(text: str) -> list[Range]:
    """Return the running heads and page numbers of text that was copied from printed pages."""
    short_lines = (line for line in text.splitlines() if len(line) < 200 and not line.endswith("."))
    if "\f" not in text and not re.search(r"\d", "".join(short_lines)):
        return []
    lines = _lines(text)
    pages: list[list[_Line]] = [[]]
    for line, ends_page in zip(lines, _are_page_numbers(lines), strict=True):
        if line.opens_page:
            pages.append([])
        pages[-1].append(line)
        if ends_page:
            pages.append([])
    found = set(_interruptions(lines))
    if len(pages) > 1:
        places = page_furniture([[line.text for line in page] for page in pages])
        found.update(pages[page][number] for page, number in places)
    # Each goes with its line end, so that it leaves no blank line.
    ends = (line.end + 1 + text.startswith("\r\n", line.end) for line in sorted(found))
    return [
        (line.start, min(end, len(text))) for line, end in zip(sorted(found), ends, strict=True)
    ]


def _are_page_numbers(lines: list[_Line]) -> list[bool]:
    are_numbers = [bool(PAGE_NUMBER.fullmatch(line.text)) for line in lines]
    # A column of numbers is no run of pages, and neither is a text with little else.
    if 2 * sum(are_numbers) >= len(lines) or any(a and b for a, b in pairwise(are_numbers)):
        return [False] * len(lines)
    bare = {
        n: int(line.text)
        for n, line in enumerate(lines)
        if line.text.isdecimal() and are_numbers[n]
    }
    breaking = {n for n in bare if n and _breaks_off(lines[n - 1], lines[n + 1 : n + 4])}
    # Verses and chapters count up from the top of a text too, but break into no sentence.
    has_sections = not breaking and 1 in (bare.get(0), bare.get(1), bare.get(2))
    values = set(bare.values())
    for n, value in bare.items():
        # Any other number may be an answer or a rating.
        is_counted = not has_sections and not values.isdisjoint((value - 1, value + 1))
        are_numbers[n] = is_counted or n in breaking
    return are_numbers


def _breaks_off(line: _Line, following: list[_Line]) -> bool:
    """Say whether a sentence goes on in one of the following lines, past a running head."""
    if line.is_finished or len(line.text) < 10:
        return False
    is_open = line.is_dangling or _is_chinese(line.text[-1])
    return is_open or any(_runs_on(line, each) for each in following)


def find_headings(paragraphs: Sequence[str]) -> Iterator[int]:
    """Yield the numbers of the paragraphs that look like headings, and have prose to head."""
    run: list[int] = []
    for number, paragraph in enumerate(paragraphs):
        if _may_be_heading(paragraph) and not _is_in_list(paragraphs, number):
            run.append(number)
            continue
        is_prose = LIST_MARKER.match(paragraph) or any(stop in paragraph for stop in _STOPS)
        if is_prose and len(run) <= _MOST_HEADINGS_IN_A_ROW:
            yield from run
        run = []


def _is_in_list(paragraphs: Sequence[str], number: int) -> bool:
    """Tell the item ``1. Flour`` from the heading ``1. Methods``."""
    before = paragraphs[number - 1] if number else ""
    if before.endswith((":", "：")):
        return True
    neighbours = before, *paragraphs[number + 1 : number + 2]
    level = _list_level(paragraphs[number])
    return level is not None and level in map(_list_level, neighbours)


def _list_level(paragraph: str) -> str | None:
    """Tell 一、 from （一） and from other markers, as Chinese numbers its headings with those."""
    if not (marker := LIST_MARKER.match(paragraph)):
        return None
    level, n_numerals = re.subn(_NUMERAL, "", marker[0])
    return level if n_numerals else ""


def _may_be_heading(line: str) -> bool:
    if len(line) > 120 or (has_lines(line) and not line.isupper()):
        return False
    number = _SECTION_NUMBER.match(line)
    title = line[number.end() :] if number else line
    if number and re.match(r"#|\d+\.\d", line):
        title = title.removesuffix("?")
    if not any(map(str.isalpha, title)) or title[0].islower() or _NO_HEADING.search(title):
        return False
    if has_chinese(title):
        title = title.replace(" ", "")
        return len(title) <= _MOST_HEADING_HANZI and not _CLAUSE.search(title)
    words = title.split()
    if len(words) > _MOST_HEADING_WORDS or _DANGLING.search(title):
        return False
    long_words = [word for word in words[1:] if len(word) > 3]
    is_title_case = bool(long_words) and not any(word.islower() for word in long_words)
    return bool(number) or (is_title_case and len(long_words) > 1) or not _CLAUSE.search(title)


def _is_chinese(character: str) -> bool:
    return character > "\u3000" and re.match(f"[{CHINESE}]", character) is not None


def _lines(text: str) -> list[_Line]:
    lines, start, n_blanks, opens_page = [], 0, 0, False
    for whole in text.splitlines(keepends=True):
        if words := whole.strip():
            indent = whole[: len(whole) - len(whole.lstrip())]
            first = start + len(indent)
            lines.append(_Line(first, first + len(words), words, indent, n_blanks, opens_page))
            n_blanks, opens_page = int(whole.endswith("\u2029")), False
        elif whole != "\f":
            n_blanks += 1
        opens_page |= whole.endswith("\f")
        start += len(whole)
    return lines


def _interruptions(lines: list[_Line]) -> Iterator[_Line]:
    """Yield the short lines, alike but for a number, that keep breaking into sentences."""
    numbered = [
        (re.sub(r"\d+", "", line.text), before, line, after)
        for before, line, after in zip(lines, lines[1:], lines[2:], strict=False)
        if (line.text[0].isdigit() or line.text[-1].isdigit()) and _may_be_heading(line.text)
    ]
    uses = Counter(key for key, _ in {(key, line.text) for key, _, line, _ in numbered})
    breaking = {
        key
        for key, before, line, after in numbered
        if uses[key] > 1 and _runs_on(before, after) and len(line.text) < 0.8 * len(before.text)
    }
    return (line for key, _, line, _ in numbered if key in breaking)


def _runs_on(line: _Line, following: _Line) -> bool:
    """Say whether the words alone show that a sentence goes on in the following line."""
    if line.is_finished or LIST_MARKER.match(following.text):
        return False
    return following.text[0].islower() and following.text[:3].islower()


class _Page:
    """The lines of a text, and what they show together about how it was laid out."""

    def __init__(
        self, lines: list[_Line], language: Language, speakers: Collection[str | None]
    ) -> None:
        self.lines, self.language = lines, language
        self.turn_starts = {
            line.start for line in lines if speakers and opens_turn(line.text, speakers)
        }
        self.width = sorted(len(line.text) for line in lines)[len(lines) * 9 // 10]
        breaks = list(pairwise(lines))
        wraps = [following for line, following in breaks if self._is_wrap(line, following)]
        n_spaced = sum(following.blanks_before > 0 for _, following in breaks)
        is_double_spaced = (
            len(wraps) > 1
            and 3 * len(wraps) > len(breaks) + 1
            and 10 * n_spaced >= 9 * len(breaks)
            and self.width < 150
        )
        #: How many blank lines are only the spacing of the text.
        self.spacing = min(line.blanks_before or 1 for line in wraps) if is_double_spaced else 0
        n_plain = len(breaks) - sum(line.blanks_before > self.spacing for line in lines[1:])
        n_wraps = sum(line.blanks_before <= self.spacing for line in wraps)
        self.is_wrapped = 3 * n_wraps > n_plain
        self.has_lowercase_openings = not self.is_wrapped and any(
            line.text.endswith((".", "?", "!")) and following.text[0].islower()
            for line, following in breaks
        )
        self.is_verse = len(lines) > 4 and all(line.text[0].isupper() for line in lines)
        self.is_filled = self.is_wrapped and n_wraps > 1 and self._holds_sentences(0)
        self.has_paragraph_a_line = (
            not self.is_wrapped
            and 2 * n_plain >= len(breaks)
            and (self._holds_sentences(0.1) or self._has_inner_heading())
        )

    def first_lines(self) -> Iterator[int]:
        """Yield the number of each line that opens a paragraph, but for the first."""
        first = 0
        for number in range(1, len(self.lines)):
            if self._opens_paragraph(number, first):
                first = number
                yield number

    def _opens_paragraph(self, number: int, first: int) -> bool:
        before, line = self.lines[number - 1 : number + 1]
        if line.start in self.turn_starts or line.indent.startswith(_CHINESE_INDENT):
            return True
        is_cut_short = not before.is_finished and (self.is_wrapped and self._is_full(number - 1))
        if line.blanks_before > self.spacing:
            return not self._bridges_blank(before, line, first, is_cut_short)
        if LIST_MARKER.match(line.text):
            # A wrapped sentence may bring a dash or its last number to the start of a line.
            return not is_cut_short or bool(LIST_MARKER.match(self.lines[first].text))
        if first == number - 1 and self._is_heading(first):
            return True
        if not before.is_finished:
            if self.lines[first].indent.startswith(_CHINESE_INDENT):
                return False
            ends_list = LIST_MARKER.match(before.text) and not (line.indent or is_cut_short)
            return bool(ends_list or self.has_paragraph_a_line) and not (
                _runs_on(before, line) or before.is_dangling
            )
        if self.has_paragraph_a_line or self._is_heading(number):
            return True
        if LIST_MARKER.match(self.lines[first].text):
            return not line.indent and not (self.is_wrapped and self._is_full(number - 1))
        is_indented = len(line.indent) > len(before.indent)
        return self.is_filled and (is_indented or not self._is_full(number - 1))

    def _bridges_blank(self, before: _Line, line: _Line, first: int, is_cut_short: bool) -> bool:
        """Say whether a blank line, as at the end of a page or column, falls inside a sentence."""
        opening = self.lines[first]
        # Notes in lower case throughout, and lists, show nothing by their lack of stops.
        if opening.text[0].islower() or LIST_MARKER.match(opening.text):
            return False
        if self.has_lowercase_openings or has_chinese(before.text) != has_chinese(line.text[0]):
            return False
        if _runs_on(before, line):
            return before is not opening or before.text.count(" ") > 1 or before.text.endswith("-")
        return is_cut_short and before is not opening and not self.is_verse

    def _is_wrap(self, line: _Line, following: _Line) -> bool:
        if _is_chinese(line.text[-1]) and not line.is_finished:
            return len(line.text) >= 0.8 * self.width
        # German opens many a line with a noun, and so with a capital.
        leads_on = line.text.rpartition(" ")[2] in self.language.function_words or line.is_dangling
        return _runs_on(line, following) or (leads_on and len(line.text) >= 0.8 * self.width)

    def _is_full(self, number: int) -> bool:
        """Say whether the first word of the next line would not have fitted on this one."""
        line, following = self.lines[number].text, self.lines[number + 1].text
        if _is_chinese(following[0]):
            needed, width = len(line) + 2, self.width
        else:
            needed, width = len(line) + 1 + len(following.split(maxsplit=1)[0]), self.width
        # Letters differ in width, so the lines of a printed page differ in length.
        return needed > (0.85 * width if self.is_wrapped else max(width, 30 * line.isascii()))

    def _is_heading(self, number: int) -> bool:
        """Say whether a line is a heading with no blank line to set it off."""
        if number + 1 == len(self.lines) or not _may_be_heading(self.lines[number].text):
            return False
        line, following = self.lines[number : number + 2]
        is_cut_short = following.text[0].islower() or line.is_dangling or self._is_full(number)
        if is_cut_short or line.start in self.turn_starts:
            return False
        return (
            following.is_finished
            or len(following.text) > 1.3 * len(line.text)
            or bool(following.blanks_before or _SECTION_NUMBER.match(following.text))
            or (number == 0 and _may_be_heading(following.text) and len(self.lines) > 2)
        )

    def _has_inner_heading(self) -> bool:
        return any(
            not self.lines[number + 1].blanks_before and self._is_heading(number)
            for number in range(1, len(self.lines) - 1)
        )

    def _holds_sentences(self, share: float) -> bool:
        """Say whether over a share of lines hold several sentences. If not, each may be one."""
        sample = self.lines[:: len(self.lines) // 100 + 1]
        n_several = sum(len(sentence_spans(line.text, self.language)) > 1 for line in sample)
        return n_several > share * len(sample)
