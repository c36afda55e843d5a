"""The Penn Discourse Treebank, and corpora in its formats."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn_discourse.datasets._files import CorpusError, error_at, existing, read_text
from sklearn_discourse.datasets._pdtb2 import read_pdtb2_csv, read_pdtb2_pipes
from sklearn_discourse.datasets._pdtb3 import read_pdtb3
from sklearn_discourse.datasets._pdtb_layout import Document, find_annotations, find_documents
from sklearn_discourse.datasets._relations import Names, Relation, as_names, collect
from sklearn_discourse.datasets._splits import PROTOCOLS, wsj_section, wsj_split
from sklearn_discourse.utils.checks import check_choice
from sklearn_discourse.utils.files import PathLike

_CONVERSIONS = {
    "blocks": "this is a native PDTB-2 file, in blocks. Convert the corpus to pipe files with the "
    "PDTB group's convert.pl, or use pdtb2.csv.",
    "cdtb": "this looks like native CDTB 0.5, which cannot be read here. Use the CoNLL-2016 "
    "JSON release with load_conll, or the DISRPT release with load_disrpt.",
}


def load_pdtb(
    path: PathLike,
    raw: PathLike | None = None,
    *,
    split: Names | None = None,
    protocol: str = "lin",
    types: Names = "auto",
    scheme: str | None = "auto",
    encoding: str | None = None,
    return_X_y: bool = False,
) -> Any:
    """Load PDTB-3 pipe files in any language, PDTB-2 pipe files, or ``pdtb2.csv``.

    Parameters
    ----------
    path : path
        An annotation file, or a folder with such files at any depth.
    raw : path, optional
        The raw texts that PDTB-3 files point into. By default they are looked for under `path`,
        and then in a folder beside it with "raw" in its name.
    split : {"train", "dev", "test"} or list of them, optional
        Which Wall Street Journal sections to keep. By default, all.
    protocol : {"lin", "ji", "pitler", "patterson", "conll"}, default="lin"
        Whose division into sections `split` follows.
    types : str or list of str, default="auto"
        Relation types such as ``"Explicit"``, or ``"non-explicit"``, or ``"all"``.
        The default is ``"Implicit"``.
    scheme : {"auto", "top", "pdtb2-11", "pdtb3-14", "conll-en", "cdtb", None}, default="auto"
        The label set: by default ``"pdtb3-14"`` or ``"pdtb2-11"``, following the format.
        None keeps the labels as written.
    encoding : str, optional
        Of the files that hold the text. By default Latin-1 for the Wall Street Journal, and
        otherwise UTF-8. It is never guessed, as a wrong guess would shift every span.
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of the corpus.

    Returns
    -------
    Corpus or tuple

    Examples
    --------
    >>> from sklearn_discourse.datasets import load_pdtb
    >>> train = load_pdtb("PDTB-3.0", split="train", protocol="ji")  # doctest: +SKIP
    """
    check_choice(protocol, "protocol", PROTOCOLS)
    for name in () if split is None else as_names(split):
        check_choice(name, "split", PROTOCOLS[protocol])
    path = existing(path)
    caveats: Counter[str] = Counter()
    relations = _read(path, None if raw is None else existing(raw), protocol, encoding, caveats)
    return collect(
        relations,
        path,
        types=types,
        scheme=scheme,
        split=split,
        return_X_y=return_X_y,
        caveats=caveats,
    )


def _read(
    path: Path, raw: Path | None, protocol: str, encoding: str | None, caveats: Counter[str]
) -> Iterator[Relation]:
    form, files = _one_form(find_annotations(path), path)
    if form == "pdtb3":
        for document in find_documents(files, path, raw):
            text = _raw_text(document, encoding, caveats)
            split = wsj_split(document.name, protocol)
            yield from read_pdtb3(document.annotation, document.name, text, split, caveats)
    else:
        reader = read_pdtb2_pipes if form == "pdtb2" else read_pdtb2_csv
        for file in files:
            yield from reader(file, encoding or "latin-1", protocol)


def _one_form(found: dict[str, list[Path]], path: Path) -> tuple[str, list[Path]]:
    readable = [(form, files) for form, files in found.items() if form not in _CONVERSIONS]
    if len(readable) == 1:
        return readable[0]
    if readable:
        examples = " and ".join(str(files[0]) for _, files in readable)
        raise CorpusError(f"{path} holds several forms of the PDTB, as in {examples}. Pass one.")
    if found:
        form, files = next(iter(found.items()))
        raise error_at(files[0], None, _CONVERSIONS[form])
    raise CorpusError(
        f"Found no PDTB annotation in {path}. Line 1 of a pipe file starts with a type, as in "
        "'Implicit|', and that of pdtb2.csv with 'Relation,Section,'."
    )


def _raw_text(document: Document, encoding: str | None, caveats: Counter[str]) -> str:
    # Offsets count bytes in the Journal. Elsewhere they count characters, a BOM among them.
    usual = "utf-8" if wsj_section(document.name) is None else "latin-1"
    text = read_text(document.raw, encoding or usual)
    if max(text, default="") > "\uffff":
        caveats["texts with characters above U+FFFF, after which spans may be shifted"] += 1
    return text
