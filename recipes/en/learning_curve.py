"""Print how the dev score grows with the model-labelled text, in about ten minutes after en.

Only the last row, which is en itself, has any model-written text.
"""

from benchmarks._common import print_header, print_row
from recipes.corpora import gum, model_labelled, open_gum
from recipes.en import FROZEN, build, new_parser
from recipes.figures import columns, f1_scores, percent
from recipes.stages import train

human, dev, labelled = open_gum("train"), open_gum("dev"), model_labelled("en")
documents, gold = columns(gum("dev"))


def report(name, parser):
    print_row(name, *map(percent, f1_scores(gold, parser.predict(documents))[:2]))


print_header("Model-labelled words", "Connectives", "Relations, partial")
for corpus in [], labelled[::9], labelled[::3]:
    name = f"en/curve-{len(corpus)}"
    parser = train(name, new_parser(), corpus + human, dev, **FROZEN)
    parser = train(f"{name}-human", parser, human, dev, max_epochs=2, learning_rate=0.0015)
    n_words = sum(len(document.text.split()) for document, _ in corpus)
    report(f"{round(n_words, -3):,}", parser)
report("all", build())
