"""The text that ready models learn from, which allows commercial use, and that which tests them.

A corpus is a list of documents, each with its relations.
"""

import hashlib
import html
import json
import lzma
import re
import warnings
from functools import cache
from pathlib import Path

from benchmarks._common import DATA
from sklearn_discourse import Document, Relation
from sklearn_discourse.datasets import load_documents, load_table

HERE = Path(__file__).parent

#: GUM's LICENSE.txt puts these under CC BY or CC BY-SA.
OPEN_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")
# From the Santa Barbara corpus, which allows no derivatives.
_CLOSED = ("GUM_court_carpet",)
# Works of the US federal government: Presidents and members of Congress, speaking in office. The
# other speeches, the vlogs and the textbooks are left out, as their terms are not confirmed.
# OpenStax, the source of most of the textbooks, objects to the training of language models.
_OPEN_SPEECHES = ("floyd", "impeachment", "inauguration", "maiden", "nixon", "telescope")
_DEV_TALKS = ("9", "837", "2150")
MDB_LANGUAGES = {"de": "German", "pt": "Portuguese", "ru": "Russian", "tr": "Turkish"}
_SPACE_IN_CHINESE, _ENTITY = "(?<![A-Za-z]) | (?![A-Za-z])", "&[a-zA-Z]+;"
_MARK = re.compile(r"[<>\[\]{}]")

warnings.filterwarnings("ignore", "Relations kept from|The parser learns from")


def genre_of(name):
    return name.split("_")[1]


def is_open(name):
    """Say whether the GUM document of this name, such as GUM_news_iodine, may be trained on."""
    if genre_of(name) == "speech":
        return name.split("_", 2)[2] in _OPEN_SPEECHES
    return genre_of(name) in OPEN_GENRES and name not in _CLOSED


@cache
def gum(split):
    corpus = load_documents(DATA / "gum", split=split)
    return list(zip(corpus.data, corpus.target, strict=True))


def open_gum(split):
    return [each for each in gum(split) if is_open(each[0].name)]


def talks(split):
    """Return the Chinese talks, "dev" or "test", with no spaces. Their text is never trained on."""
    corpus = load_documents(DATA / "ted_zh")
    rows = zip(corpus.data, corpus.target, strict=True)
    chosen = (row for row in rows if (row[0].name in _DEV_TALKS) == (split == "dev"))
    return [_rewritten(*row, _SPACE_IN_CHINESE, lambda _: "", "zh") for row in chosen]


def _rewritten(document, relations, pattern, replace, language):
    """Replace each match in a document's text, and move the relations with their words."""
    text, moved, end = "", [], 0
    for match in re.finditer(rf"{pattern}|\Z", document.text):
        moved += range(len(text), len(text) + match.start() - end)
        text += document.text[end : match.start()]
        moved += [len(text)] * len(match[0])
        text, end = text + replace(match[0]), match.end()
    moved.append(len(text))
    plain = Document(text, name=document.name, language=language)

    def move(span):
        return plain.span((moved[start], moved[end]) for start, end in span.characters or ())

    return plain, [
        Relation(each.type, each.senses, move(each.arg1), move(each.arg2), move(each.connective))
        for each in relations
    ]


def ted_mdb(language):
    """Return the test talks of one language, as raw text."""
    corpus = load_documents(DATA / "ted_mdb" / MDB_LANGUAGES[language])
    documents = [Document(each.text, name=each.name, language=language) for each in corpus.data]
    return list(zip(documents, corpus.target, strict=True))


def read_records(path):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


@cache
def open_text(language):
    """Return the records of the open text by their names."""
    return {
        each["name"]: each for each in read_records(DATA / "open_text" / f"{language}.jsonl.xz")
    }


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def labelled_records(file, language):
    """Yield the document and the record of each text that a file in labels/ has labels for."""
    for record in read_records(HERE / "labels" / file):
        text = open_text(language)[record["name"]]["text"]
        if digest(text) != record["sha256"]:
            raise ValueError(f"{record['name']} is not the text that was labelled.")
        yield Document(text, name=record["name"], language=language), record


@cache
def model_labelled(language):
    """Return the open text that a language model has labelled."""
    rows = list(labelled_records(f"{language}.jsonl.xz", language))
    if language in ("en", "zh"):
        for record in read_records(DATA / "model_labelled" / f"{language}.jsonl.xz"):
            rows.append((Document(record["text"], name=record["name"], language=language), record))
    corpus = [(d, [_relation(d, each) for each in record["relations"]]) for d, record in rows]
    if language in ("es", "fr"):  # Some of their sources spell accents as in HTML.
        return [_rewritten(*each, _ENTITY, html.unescape, language) for each in corpus]
    return corpus


def _relation(document, record):
    spans = (document.span(record[part]) for part in ("arg1", "arg2", "connective"))
    # PDTB-3 has no Progression.
    sense = "Expansion.Conjunction" if "Progression" in record["sense"] else record["sense"]
    return Relation(record["type"], sense, *spans)


def unlabelled(language):
    """Return the rest of the open text, with the genres mixed."""
    labelled = {document.name for document, _ in model_labelled(language)}
    records = (each for name, each in open_text(language).items() if name not in labelled)
    mixed = sorted(records, key=lambda each: digest(each["text"]))
    return [Document(each["text"], name=each["name"], language=language) for each in mixed]


def written_pairs(language):
    """Load model-written, model-labelled pairs, in styles that the open text lacks."""
    return load_table(HERE / "written" / f"{language}_pairs.tsv", scheme=None)


def paired_sentences():
    """Return the written English pairs that are whole sentences, each as a document.

    The other short texts hold few implicit relations but Contrast and Concession. Without these, a
    parser takes any text of two sentences for one of those.
    """
    pairs, corpus = written_pairs("en"), []
    for (first, second), sense in zip(pairs.data, pairs.target, strict=True):
        document = Document(f"{first.text} {second.text}", language="en")
        if len(document.sentences) == 2 and document.sentences[0][1] == len(first.text):
            arguments = (document.span([each]) for each in document.sentences)
            corpus.append((document, [Relation("Implicit", sense, *arguments)]))
    return corpus


@cache
def written_texts(language, part="texts"):
    """Load model-written, model-labelled documents. A line such as "# recipe" opens each."""
    records = read_records(HERE / "labels" / f"{language}_written.jsonl.xz")
    labels = {record["sha256"]: record["relations"] for record in records}
    texts = re.split(
        r"(?m)^# .*\n", (HERE / "written" / f"{language}_{part}.txt").read_text("utf-8")
    )
    documents = (Document(each.strip(), language=language) for each in texts[1:])
    return [(d, [_relation(d, each) for each in labels[digest(d.text)]]) for d in documents]


def written_relations(language):
    """Load short model-written, model-labelled texts, for what the open text has too little of."""
    found = {}
    lines = (HERE / "written" / f"{language}_relations.tsv").read_text("utf-8").splitlines()
    for line in lines:
        if line.startswith("#"):
            continue
        label, marked = line.replace("⏎", "\n").split("\t")
        document = Document(_MARK.sub("", marked), language=language)
        relations = found.setdefault(document.text, (document, []))[1]
        if label != "none":
            arg1, arg2, connective = (_marked(document, marked, m) for m in ("[]", "{}", "<>"))
            kind, _, sense = label.rpartition(" ")
            if sense in ("EntRel", "Hypophora"):
                kind = sense
            kind = kind or ("Explicit" if connective else "Implicit")
            relations.append(Relation(kind, sense, arg1, arg2, connective))
    return list(found.values())


def _marked(document, marked, marks):
    offsets = [len(_MARK.sub("", marked[:i])) for i, each in enumerate(marked) if each in marks]
    return document.span(zip(offsets[::2], offsets[1::2], strict=True))


def implicit_pairs(corpus):
    """Return the arguments of the implicit relations, with their closing marks, and the senses."""
    rows = [
        (tuple(_closed(document, span) for span in (each.arg1, each.arg2)), each.sense)
        for document, relations in corpus
        for each in relations
        if each.type == "Implicit" and "." in each.sense and each.arg1 and each.arg2
    ]
    return [pair for pair, _ in rows], [sense for _, sense in rows]


def _closed(document, span):
    *ranges, (start, end) = span.characters
    is_closed = document.text[end : end + 1] in tuple(".,;:!?。，；：！？")
    return document.argument([*ranges, (start, end + is_closed)]).text
