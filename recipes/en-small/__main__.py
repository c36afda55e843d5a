"""Build and measure the ready model en-small, in about 80 minutes on one core after en."""

from recipes import en
from recipes.corpora import (
    model_labelled,
    open_gum,
    paired_sentences,
    unlabelled,
    written_relations,
    written_texts,
)
from recipes.embeddings import PretrainedEmbeddings
from recipes.figures import report_english
from recipes.stages import ROBERTA, ship_parser, taught, train
from sklearn_discourse import DiscourseParser

N_UNLABELLED = 1700


def is_implicit_concession(relation):
    return relation.type == "Implicit" and "Concession" in relation.sense


def build():
    """Learn the probabilities of en over much text, and then give the labels more weight."""
    teacher, human, written = en.build(), open_gum("train"), written_relations("en")
    labelled = [document for document, _ in model_labelled("en") + written_texts("en")]
    corpus = taught("en-small/labelled", teacher, labelled)
    corpus += taught("en-small/unlabelled", teacher, unlabelled("en")[:N_UNLABELLED])
    parser, dev = DiscourseParser(precision="auto", random_state=0), open_gum("dev")
    parser.set_params(callbacks=[PretrainedEmbeddings(parser, ROBERTA)])
    settings = {"max_epochs": 4, "batch_size": 20, "learning_rate": 0.007, "dropout": 0.05}
    parser = train("en-small/distilled", parser, corpus + human + written, dev, **settings)
    settings = {"learning_rate": 0.004, "random_state": 1}
    parser = train("en-small/again", parser, corpus + 3 * (human + written), dev, **settings)
    # It cannot tell a Concession from the words, and would take every short text for one.
    written = [each for each in written if not any(map(is_implicit_concession, each[1]))]
    corpus = corpus[::3] + human + written + 2 * paired_sentences()
    return train("en-small/ended", parser, corpus, dev, max_epochs=1, learning_rate=0.001)


if __name__ == "__main__":
    summary = "A fast English parser that needs no download"
    parser = ship_parser(build(), "en-small", summary, ["en"], None, (0.12, 0.25, 0.4))
    report_english(parser, "test")
