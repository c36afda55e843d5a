"""The accurate English parser, which also teaches en-small."""

from recipes.corpora import (
    model_labelled,
    open_gum,
    paired_sentences,
    written_relations,
    written_texts,
)
from recipes.stages import ROBERTA, train
from sklearn_discourse import DiscourseParser

FROZEN = {"max_epochs": 4, "batch_size": 16, "learning_rate": 0.004, "dropout": 0.15}


def new_parser():
    return DiscourseParser(ROBERTA[0], hidden_size=192, precision="int8", random_state=0)


def build():
    """Train on the model's labels, and end on the human ones."""
    human, dev = open_gum("train"), open_gum("dev")
    short = written_relations("en") + paired_sentences()
    corpus = model_labelled("en") + written_texts("en") + human + short
    parser = train("en/labelled", new_parser(), corpus, dev, **FROZEN)
    settings = {"max_epochs": 2, "batch_size": 16, "learning_rate": 0.0015, "dropout": 0.2}
    return train("en/ended", parser, human + short[::4], dev, **settings)
