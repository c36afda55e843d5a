"""Build and measure the ready model zh-small, in about 15 minutes on one core after zh."""

from recipes import zh
from recipes.embeddings import PretrainedEmbeddings
from recipes.figures import report_chinese
from recipes.stages import CHINESE_BERT, lower_confidence, ship_parser, taught, train
from sklearn_discourse import DiscourseParser


def build():
    """Learn both the labels and the probabilities of zh."""
    teacher, (labelled, written, held) = zh.build(), zh.corpora()
    written += taught("zh-small/written", teacher, [document for document, _ in written])
    parser = DiscourseParser(precision="auto", random_state=0)
    parser.set_params(callbacks=[PretrainedEmbeddings(parser, CHINESE_BERT)])
    settings = {"max_epochs": 6, "batch_size": 16, "learning_rate": 0.007, "dropout": 0.1}
    return train("zh-small/distilled", parser, labelled + written, held, **settings)


if __name__ == "__main__":
    parser, summary = lower_confidence(build(), 0.8), "A fast Chinese parser that needs no download"
    report_chinese(ship_parser(parser, "zh-small", summary, ["zh"], None, (0.1, 0.16, 0.7)), "test")
