"""Measure and build the ready model en-causal, in about six minutes on one core.

A tagger learns from the model labels once. A copy of it then learns from BECAUSE's human labels:
one for each of five folds by document, which give the figures, and one on all documents, which is
shipped. The settings were chosen on one fold, which is reported apart.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold

from benchmarks._common import DATA, kept, print_header, print_row
from benchmarks._lexicon import LexiconTagger
from recipes.figures import percent
from recipes.stages import ROBERTA, ship
from sklearn_discourse import DeepCxTagger
from sklearn_discourse.datasets import load_brat
from sklearn_discourse.metrics import calibration_error, causal_score
from sklearn_discourse.utils.leaks import check_unseen

# The hyphen in this folder's name rules out an absolute import.
from .sentences import open_sentences, written_sentences  # noqa: TID252

ON_MODEL_LABELS = {"encoder_layer": 8, "features": ("words", "history"), "max_epochs": 8}
ON_HUMAN_LABELS = {"learning_rate": 0.002, "max_epochs": 3}
#: The fold that holds this document is the validation set.
VALIDATION_DOCUMENT = "CongressionalHearings/CHRG-111shrg61651"
# High enough that no confidence rounds to 1, so that its logit can be recovered.
PROBE_TEMPERATURE = 10.0


def model_taught():
    """Return a new copy of the tagger that has seen no human label."""

    def fit():
        tagger = DeepCxTagger(encoder=ROBERTA[0], random_state=0, **ON_MODEL_LABELS)
        return tagger.fit(*zip(*open_sentences(), *written_sentences(), strict=True))

    return kept("en-causal/model-labels", fit)


def human_taught(name, corpus):
    """Return a copy of that tagger that has gone on to learn from a part of BECAUSE."""

    def fit():
        # The written sentences come again, or the constructions that BECAUSE lacks would fade.
        rows = [*zip(corpus.data, corpus.target, strict=True), *written_sentences()]
        tagger = model_taught().set_params(warm_start=True, **ON_HUMAN_LABELS)
        return tagger.fit(*zip(*rows, strict=True))

    return kept(f"en-causal/{name}", fit)


def outcomes(gold, found):
    """Return the logit of each predicted instance, and whether its connective is right."""
    confidence = [instance.confidence for row in found for instance in row]
    is_right = [
        instance.connective in [each.connective for each in truth]
        for truth, row in zip(gold, found, strict=True)
        for instance in row
    ]
    return PROBE_TEMPERATURE * logit(confidence), np.array(is_right)


def best_temperature(gold, found):
    """Return the temperature that calibrates these confidences best."""
    logits, is_right = outcomes(gold, found)
    search = minimize_scalar(lambda t: log_loss(is_right, expit(logits / t)), bounds=(0.5, 20))
    return round(float(search.x), 2)


def cells(gold, found, temperatures):
    """Return the tagger's figures for one row of the table."""
    exact, partial = (causal_score(gold, found, match=each) for each in ("exact", "partial"))
    logits, is_right = outcomes(gold.target, found)
    confidence = expit(logits / np.repeat(temperatures, list(map(len, found))))
    return (
        *map(percent, (exact.f1, exact.connective.precision, exact.connective.recall)),
        f"{percent(exact.cause.f1)} / {percent(partial.cause.f1)}",
        f"{percent(exact.effect.f1)} / {percent(partial.effect.f1)}",
        f"{calibration_error(is_right, confidence[:, None], labels=[True]):.3f}",
    )


def measure(because):
    """Print the card's table, and return what each sentence's own fold found in it."""
    folds = list(GroupKFold(5).split(because.data, groups=because.groups))
    found, listed = np.empty((2, len(because)), dtype=object)
    temperatures, is_test = np.empty(len(because)), np.empty(len(because), dtype=bool)
    for number, (train, test) in enumerate(folds):
        tagger = human_taught(f"fold-{number}", because[train])
        check_unseen(tagger, because.data[test])  # A kept stage may be from other folds.
        found[test] = tagger.set_params(temperature=PROBE_TEMPERATURE).predict(because.data[test])
        lexicon = LexiconTagger().fit(because.data[train], because.target[train])
        listed[test] = np.fromiter(lexicon.predict(because.data[test]), dtype=object)
        is_test[test] = VALIDATION_DOCUMENT not in because.groups[test]
    for train, test in folds:
        temperatures[test] = best_temperature(because.target[train], found[train])
    untuned = model_taught().predict(because.data)

    is_news = np.char.startswith(because.groups.astype(str), "MASC")
    parts = {
        "test": is_test,
        "of which news": is_test & is_news,
        "of which hearings": is_test & ~is_news,
        "validation": ~is_test,
    }
    ours = "Connectives", "Precision", "Recall", "Cause", "Effect", "Calibration error"
    print_header("Documents", "Instances", "Baseline", "Model labels alone", *ours)
    for name, rows in parts.items():
        gold = because[rows]
        others = (percent(causal_score(gold, each[rows]).f1) for each in (listed, untuned))
        n_instances = sum(map(len, gold.target))
        print_row(name, n_instances, *others, *cells(gold, found[rows], temperatures[rows]))
    return found


def main():
    """Print the figures, and write the model into the package."""
    because = load_brat(DATA / "because")
    temperature = best_temperature(because.target, measure(because))
    summary = "Causal connectives in a sentence, with their causes and effects"
    tagger = human_taught("all", because)
    ship(tagger, "en-causal", summary, ["en"], ROBERTA, temperature=temperature, warm_start=False)


if __name__ == "__main__":
    main()
