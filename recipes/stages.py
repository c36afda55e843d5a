"""Training in stages. Each finished one is kept in build/, so a stopped recipe resumes."""

import sys

from benchmarks._common import BUILD, kept
from sklearn_discourse import load_model
from sklearn_discourse.persistence import READY_MODELS, write_pretrained

ROBERTA = "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
CHINESE_BERT = "google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea"
XLM_ROBERTA = "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
#: A ready parser comes with settings that suit further training on a few documents.
FURTHER_TRAINING = {
    "learning_rate": 0.0003,
    "batch_size": 4,
    "max_epochs": 5,
    "dropout": 0.1,
    "warm_start": False,
    "checkpoint": None,
}
_DOCUMENTS_IN_A_PART = 100


def train(name, parser, corpus, dev, **settings):
    """Train a stage, from the parser's weights if it has any. It also resumes within the stage."""

    def fit():
        parser.set_params(warm_start=True, checkpoint=BUILD / "checkpoints", **settings)
        (X, y), (X_val, y_val) = zip(*corpus, strict=True), zip(*dev, strict=True)
        parser.fit(X, y, X_val=X_val, y_val=y_val)
        print(name, *(f"{each['dev_f1']:.3f}" for each in parser.history_), file=sys.stderr)
        return parser.set_params(callbacks=None)

    return kept(name, fit)


def taught(name, teacher, documents):
    """Return the documents with all that the teacher considers in them, and how sure it is."""
    teacher.set_params(threshold=0)
    corpus = []
    for start in range(0, len(documents), _DOCUMENTS_IN_A_PART):
        some = documents[start : start + _DOCUMENTS_IN_A_PART]
        found = kept(f"{name}-{start}-{len(some)}", lambda some=some: teacher.predict(some))
        corpus += zip(some, found, strict=True)
    return corpus


def split_off(corpus, step):
    """Return a corpus without every so many documents, and those documents."""
    return without(corpus, corpus[::step]), corpus[::step]


def without(corpus, held):
    """Leave the held-out documents out of a corpus. A few texts stand twice, spaced otherwise."""

    def letters(document):
        return "".join(filter(str.isalnum, document.text))

    known = {letters(document) for document, _ in held}
    return [each for each in corpus if letters(each[0]) not in known]


def lower_confidence(parser, log_odds):
    """Make a parser less sure, as people agree with it less often than its model labels do."""
    calibration = parser.model_["calibration"].copy()
    calibration[4:7] -= log_odds  # The intercepts of the three kinds of relation.
    parser.model_ = parser.model_ | {"calibration": calibration}
    return parser


def ship_parser(parser, name, summary, languages, encoder, thresholds):
    """Write a ready parser, with the thresholds that were chosen on human-labelled dev documents.

    They are the lowest confidence of relations with signalling words and of the others, and how
    likely it must be that the words signal any relation.
    """
    parser.model_ = parser.model_ | {"thresholds": list(thresholds)}
    return ship(parser, name, summary, languages, encoder, threshold="auto", **FURTHER_TRAINING)


def ship(model, name, summary, languages, encoder=None, **settings):
    """Write a ready model into the package, and return it as users will get it."""
    model.set_params(**settings)
    file = write_pretrained(
        model,
        READY_MODELS / name,
        summary=summary,
        languages=languages,
        encoder=encoder,
        precision="float16",
    )
    return load_model(file)
