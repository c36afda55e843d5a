"""Accuracy of pooled vectors with the feedforward classifier on GUM, at default settings."""

from _common import DATA, SEEDS, mean_and_spread, print_header, print_row
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from sklearn_discourse import CBOW, ArgumentPooler, FeedforwardClassifier, SkipGram, WordVectors
from sklearn_discourse.datasets import load_gum

train, dev, test = (load_gum(DATA / "gum", split=split) for split in ("train", "dev", "test"))
print(f"{len(train)} / {len(dev)} / {len(test)} rows")

print_header("Vectors", "Dev", "Test")
majority = DummyClassifier().fit(train.data, train.target)
print_row("majority", *(f"{100 * majority.score(c.data, c.target):.1f}" for c in (dev, test)))
for name, vectors in {
    "SkipGram(), the default": SkipGram(),
    "CBOW()": CBOW(),
    "roberta-base": WordVectors.from_pretrained("FacebookAI/roberta-base"),
}.items():
    models = [
        make_pipeline(ArgumentPooler(vectors), FeedforwardClassifier(random_state=seed))
        for seed in SEEDS
    ]
    for model in models:
        model.fit(train.data, train.target)
    scores = ([model.score(c.data, c.target) for model in models] for c in (dev, test))
    print_row(name, *map(mean_and_spread, scores))
