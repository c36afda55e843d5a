"""The steps of a parser's ``fit``: before the network is trained, in training, and after it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from sklearn_discourse.encoders._batching import resolve_precision
from sklearn_discourse.encoders._checkpoint import Checkpoint
from sklearn_discourse.parser._embedders import Embedder, EncoderEmbedder, WordEmbedder
from sklearn_discourse.parser._labels import Inventory, Lexicon
from sklearn_discourse.parser._model import Model, Rules
from sklearn_discourse.parser._reading import Reading
from sklearn_discourse.parser._running import Runner
from sklearn_discourse.parser._windows import SHORT_WINDOW_TOKENS, Batch, Window
from sklearn_discourse.parser.training._adapting import fill_in, unmarked_kinds
from sklearn_discourse.parser.training._classifier import fit_classifier
from sklearn_discourse.parser.training._examples import Annotated, Examples
from sklearn_discourse.parser.training._inventory import (
    build_vocabulary,
    extend_inventory,
    find_suffixes,
)
from sklearn_discourse.parser.training._loss import NeighbourLoss, parser_loss
from sklearn_discourse.parser.training._network import (
    EncoderStates,
    ParserNetwork,
    TunedEncoder,
    WordEmbeddings,
)
from sklearn_discourse.parser.training._validation import Outcomes
from sklearn_discourse.training import Batches, Run, Task, linear_schedule
from sklearn_discourse.training._weights import export_weights, load_weights

if TYPE_CHECKING:
    from sklearn_discourse.parser._parser import DiscourseParser

#: An encoder's adapters learn this much more slowly than the rest.
_ADAPTER_RATE = 0.3
#: A new sense starts from nothing, while the rest of an adapted parser should move little.
_NEW_SENSE_RATE = 10.0
_TRAINING_DOCUMENTS_FOR_THRESHOLDS = 20


@dataclass(kw_only=True)
class ParserTask(Task):
    """The network's training, with all else that has been learned by then."""

    model: Model
    classifier: Any
    embedder: Embedder
    #: The documents that calibrate the confidence or, if they were trained on, only set thresholds.
    check: Examples
    calibrates: bool


def make_task(parser: DiscourseParser, train: Annotated, dev: Annotated, run: Run) -> ParserTask:
    """Cut the documents, count their labels, and return the network with its first weights."""
    model = _new_model(parser, train) if run.is_new else Model(**parser.model_)
    rules = Rules(**model.rules)._replace(lowest_presence=Rules().lowest_presence)
    examples, held = (Examples(each, rules, model.suffixes) for each in (train, dev))
    examples.check_usable()
    classifier = fit_classifier(parser, examples, held, run)
    known_types = model.inventory["types"]
    if run.params["partial"]:
        fill_in(examples, parser._runner(), None)
    elif unmarked := unmarked_kinds(examples, known_types):
        fill_in(examples, parser._runner(), unmarked)
    # A kind that the held-out documents never mark would seem to be always wrong.
    calibrates = bool(held.gold) and not unmarked_kinds(held, known_types)

    inventory = extend_inventory(Inventory(**model.inventory), examples.gold)
    has_new_senses = not run.is_new and inventory.senses != model.inventory["senses"]
    model = model._replace(inventory=inventory._asdict(), rules=rules._asdict())
    if run.is_new and model.encoder is None:
        model = model._replace(vocabulary=build_vocabulary(examples.windows))
    if run.is_new or model.languages:
        languages = {*model.languages, *(document.language for document, _ in train)}
        model = model._replace(languages=sorted(languages))
    lexicon = Lexicon(inventory)
    examples.number_labels(lexicon.labels)

    check = held
    if not held.gold and not run.params["partial"]:
        check = Examples(train[:_TRAINING_DOCUMENTS_FOR_THRESHOLDS], rules, model.suffixes)
    embedder, inputs = _prepare(parser, model, examples.windows + check.windows, run)
    network = ParserNetwork(
        inputs, len(inventory.senses), model.hidden_size, model.n_layers, parser.dropout
    )
    _start_from(network, model.weights)
    guesses_words = run.is_new and model.encoder is None
    if guesses_words:
        network.neighbour_loss = NeighbourLoss(model.hidden_size)

    def loss(network: ParserNetwork, rows: np.ndarray) -> torch.Tensor:
        batch, gold = examples.batch(rows)
        reading = Reading(network, batch)
        total = parser_loss(reading, gold, lexicon, rules)
        if guesses_words:
            return total + network.get_submodule("neighbour_loss")(reading)
        return total

    def evaluate(network: ParserNetwork) -> dict[str, float]:
        _read_again(network, check.windows)
        current = model._replace(weights=export_weights(network), calibration=None)
        return {"dev_f1": Outcomes.of(Runner(current, embedder), check).best_f1()}

    rates = {"senses.": _NEW_SENSE_RATE} if has_new_senses else {}
    if isinstance(inputs, TunedEncoder):
        rates["embedder."] = _ADAPTER_RATE
    groups = _parameter_groups(network.to(run.device), parser.learning_rate, rates)
    precision = "auto" if parser.precision == "int8" else parser.precision
    return ParserTask(
        network,
        Batches(np.arange(len(examples.windows)), parser.batch_size, rng=run.rng),
        loss,
        evaluate=evaluate if held.gold else None,
        monitor="dev_f1",
        parameter_groups=groups,
        schedule=linear_schedule(0.1),
        max_grad_norm=5.0,
        bfloat16=resolve_precision(precision, run.device) == "bfloat16",
        model=model,
        classifier=classifier,
        embedder=embedder,
        check=check,
        calibrates=calibrates,
    )


def calibrated(model: Model, task: ParserTask, run: Run) -> Model:
    """Fit the confidence to how often the held-out relations are right, and choose thresholds."""

    def outcomes(model: Model) -> Outcomes:
        return Outcomes.of(Runner(model, task.embedder, task.classifier), task.check)

    if run.params["partial"] and not task.calibrates:
        return model
    _read_again(task.module, task.check.windows)
    calibration = outcomes(model).calibration() if task.calibrates else None
    if calibration is not None or run.is_new:
        model = model._replace(calibration=calibration)
        return model._replace(thresholds=outcomes(model).thresholds())
    # After a few more documents the earlier curve and thresholds are still the best ones, unless a
    # hard genre has made the parser so unsure that they leave too little.
    pairs = zip(model.thresholds, outcomes(model).highest_thresholds(), strict=False)
    return model._replace(thresholds=list(map(min, pairs)))


def _new_model(parser: DiscourseParser, train: Annotated) -> Model:
    checkpoint = None if parser.encoder is None else Checkpoint.find(parser.encoder)
    rules = Rules(with_masks=False)
    if checkpoint is not None:
        rules = Rules(SHORT_WINDOW_TOKENS, with_masks=checkpoint.tokenizer.mask is not None)
    return Model(
        vocabulary=[],
        encoder=checkpoint and list(checkpoint),
        hidden_size=parser.hidden_size,
        n_layers=parser.n_layers,
        inventory=Inventory.empty()._asdict(),
        weights={},
        calibration=None,
        rules=rules._asdict(),
        languages=[],
        suffixes=find_suffixes(train),
        thresholds=[0.0, 0.0],
    )


def _prepare(
    parser: DiscourseParser, model: Model, windows: Sequence[Window], run: Run
) -> tuple[Embedder, WordEmbeddings | EncoderStates | TunedEncoder]:
    """Make the windows' inputs, and the module that takes them."""
    if model.encoder is None:
        words = WordEmbedder(model.vocabulary)
        words.prepare(windows)
        return words, WordEmbeddings(len(model.vocabulary), min(3 * parser.dropout, 0.9))
    embedder = EncoderEmbedder(
        model, parser.encoder, parser.precision, parser.device, parser.n_threads
    )
    if parser.lora_rank is None:
        embedder.prepare_once(windows, parser.checkpoint)
        return embedder, EncoderStates(embedder.checkpoint.outline.hidden_size)
    embedder.split(windows)
    return embedder, TunedEncoder(
        embedder, parser.top_layers, parser.lora_rank, parser.precision, run.device
    )


def _parameter_groups(
    network: ParserNetwork, learning_rate: float, rates: dict[str, float]
) -> list[dict[str, Any]]:
    """Scale the learning rate of the parameters whose names start as the keys of `rates` do."""
    groups = defaultdict(list)
    for name, parameter in network.named_parameters():
        rate = next((rate for start, rate in rates.items() if name.startswith(start)), 1)
        groups[rate].append(parameter)
    return [{"params": each, "lr": rate * learning_rate} for rate, each in groups.items()]


def _start_from(network: ParserNetwork, weights: dict[str, np.ndarray]) -> None:
    """Load earlier weights. The outputs for any new senses keep their random start."""
    start = export_weights(network)
    if weights and "altlex.3.weight" not in weights:
        # Until it has learned better, a parser that knew no AltLex must not guess at one.
        start["altlex.3.weight"][:], start["altlex.3.bias"][:] = 0, (2, -2)
    for name in start.keys() & weights.keys():
        start[name][: len(weights[name])] = weights[name]
    load_weights(network, start)


@torch.no_grad()
def _read_again(network: Any, windows: Sequence[Window]) -> None:
    """Give the windows the states of an encoder that is being tuned."""
    if isinstance(network.embedder, TunedEncoder):
        for window in windows:
            states = network.embedder(Batch([window]))
            window.inputs |= {name: each.numpy(force=True) for name, each in states.items()}
