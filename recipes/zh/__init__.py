"""The accurate Chinese parser, which also teaches zh-small."""

from recipes.corpora import model_labelled, written_relations, written_texts
from recipes.stages import CHINESE_BERT, split_off, train, without
from sklearn_discourse import DiscourseParser


def corpora():
    """Return the open text, the model-written text, and what stops the training and calibrates."""
    labelled, held = split_off(model_labelled("zh"), 32)
    written, held_written = split_off(written_texts("zh"), 16)
    written += without(written_texts("zh", "more_texts"), held_written)
    return labelled, written + written_relations("zh"), held + held_written


def build():
    labelled, written, held = corpora()
    parser = DiscourseParser(CHINESE_BERT[0], hidden_size=192, precision="int8", random_state=0)
    settings = {"max_epochs": 4, "batch_size": 12, "learning_rate": 0.004, "dropout": 0.2}
    return train("zh/labelled", parser, labelled + written, held, **settings)
