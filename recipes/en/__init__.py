"""The accurate English parser, which also teaches en-small."""

from recipes.corpora import model_labelled, open_gum, written_relations, written_texts
from recipes.stages import ROBERTA, train
from sklearn_discourse import DiscourseParser

FROZEN = {"max_epochs": 4, "batch_size": 16, "learning_rate": 0.004, "dropout": 0.15}


def new_parser():
    return DiscourseParser(ROBERTA[0], hidden_size=192, precision="int8", random_state=0)


def build():
    """Train on the model's labels, and end on the human ones."""
    human, written, dev = open_gum("train"), written_relations("en"), open_gum("dev")
    corpus = model_labelled("en") + written_texts("en") + human + written
    parser = train("en/frozen", new_parser(), corpus, dev, **FROZEN)
    settings = {"max_epochs": 2, "batch_size": 12, "learning_rate": 0.0015, "dropout": 0.2}
    return train("en/human", parser, human + written[::2], dev, **settings)
