"""Sentence boundaries in English and Chinese text."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

# Punkt's trained English model is a download, so it runs on this list instead. Short forms that
# are also everyday words ("no", "sat") stay out: they end sentences more often than not.
_ABBREVIATIONS = """
    mr mrs ms messrs dr prof sr jr st mt gen gov sen rep rev lt col sgt capt hon
    inc corp co ltd bros dept univ assn ave blvd rd ft
    jan feb apr jun jul aug sep sept oct nov dec
    vs e.g i.e cf al approx fig figs eq vol pp ca a.m p.m ph.d u.s u.k u.n u.s.a d.c n.y
"""

_CHINESE_END = re.compile(
    r"(?:[。！？]|(?<=[\u4e00-\u9fff])(?:[!?]|[.．](?![\w.．])|[.．](?=[\u4e00-\u9fff])))"
    r"[。！？!?]*(?: ?[”’」』）》])*"
)
_CURLY_CLOSERS = str.maketrans("”’", "\"'")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each sentence, without the space around it.

    Examples
    --------
    >>> text = "Dr. Frost left. 下雨了。比赛取消了。"
    >>> [text[start:end] for start, end in sentence_spans(text)]
    ['Dr. Frost left.', '下雨了。', '比赛取消了。']
    """
    ends = {0, len(text)}
    ends.update(_chinese_ends(text))
    # Punkt keeps a closing quote with its sentence only if the quote is straight.
    ends.update(end for _, end in _punkt().span_tokenize(text.translate(_CURLY_CLOSERS)))
    spans = []
    for start, end in pairwise(sorted(ends)):
        if sentence := text[start:end].strip():
            start = text.index(sentence[0], start)
            spans.append((start, start + len(sentence)))
    return spans


def _chinese_ends(text: str) -> Iterator[int]:
    n_quotes = position = 0
    for match in _CHINESE_END.finditer(text):
        n_quotes += text.count('"', position, match.end())
        position = match.end()
        # A straight quote belongs to this sentence if it closes a quotation.
        yield position + (n_quotes % 2 == 1 and text.startswith('"', position))


@cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)
