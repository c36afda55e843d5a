"""Build and measure the ready model en-small, in about 80 minutes on one core after en."""

from recipes import en
from recipes.corpora import model_labelled, open_gum, unlabelled, written_relations, written_texts
from recipes.embeddings import PretrainedEmbeddings
from recipes.figures import report_english
from recipes.stages import ROBERTA, ship_parser, taught, train
from sklearn_discourse import DiscourseParser

N_UNLABELLED = 1700


def build():
    """Learn the probabilities of en over much text, and then again with more of the labels."""
    teacher, human, written = en.build(), open_gum("train"), written_relations("en")
    labelled = [document for document, _ in model_labelled("en") + written_texts("en")]
    corpus = taught("en-small/labelled", teacher, labelled)
    corpus += taught("en-small/unlabelled", teacher, unlabelled("en")[:N_UNLABELLED])
    parser, dev = DiscourseParser(precision="auto", random_state=0), open_gum("dev")
    parser.set_params(callbacks=[PretrainedEmbeddings(parser, ROBERTA)])
    settings = {"max_epochs": 4, "batch_size": 20, "learning_rate": 0.007, "dropout": 0.05}
    parser = train("en-small/distilled", parser, corpus + human + written, dev, **settings)
    settings = {"learning_rate": 0.004, "random_state": 1}
    return train("en-small/again", parser, corpus + 3 * (human + written), dev, **settings)


if __name__ == "__main__":
    summary = "A fast English parser that needs no download"
    parser = ship_parser(build(), "en-small", summary, ["en"], None, (0.12, 0.2, 0.55))
    report_english(parser, "test")
