"""The ``demo`` command."""

import click

from sklearn_discourse.cli._models import make_model

_NEW_PAIRS = {
    "en": [
        ("It rained.", "The match was off."),
        ("The old bridge was narrow.", "The new one has six lanes."),
        ("She locked the shop.", "She walked to the station."),
    ],
    "zh": [
        ("雨下了一整天", "比赛取消了"),
        ("老桥很窄", "新桥有六条车道"),
        ("她锁好店门", "走向车站"),
    ],
}


@click.command()
@click.option("--language", type=click.Choice(["en", "zh"], case_sensitive=False), default="en")
def demo(language: str) -> None:
    """Compare models on the built-in sample, and label a few pairs."""
    from sklearn.dummy import DummyClassifier
    from sklearn.model_selection import cross_val_score

    from sklearn_discourse.datasets import load_sample

    X, y = load_sample(language, return_X_y=True)
    click.echo(f"{len(X)} pairs from a small model-written, model-labelled sample.")
    click.echo("Its scores are no benchmark: a useful model needs thousands of real pairs.\n")

    model = make_model("feedforward")
    rivals = {"majority": DummyClassifier(), "feedforward": model, "maxent": make_model("maxent")}
    click.echo("Accuracy over 7 folds")
    for name, estimator in rivals.items():
        scores = cross_val_score(estimator, X, y, cv=7)
        click.echo(f"  {name:<12} {scores.mean():.1%} ± {scores.std(ddof=1):.1%}")

    click.echo("\nNew pairs, by the feedforward model")
    pairs = _NEW_PAIRS[language]
    for (first, second), row in zip(pairs, model.fit(X, y).predict_proba(pairs), strict=True):
        click.echo(f"  {model.classes_[row.argmax()]:<12} {row.max():.2f}  {first} | {second}")
