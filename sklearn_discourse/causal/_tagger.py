"""The estimator."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from sklearn_discourse.causal._cells import CELLS
from sklearn_discourse.causal._checks import check_features, check_sentences, check_targets
from sklearn_discourse.causal._decoding import Decoder
from sklearn_discourse.causal._inputs import number_symbols
from sklearn_discourse.causal._lexicon import Lexicon, spell
from sklearn_discourse.causal._network import TAG_SIZE, Network
from sklearn_discourse.causal._oracle import count_lost, oracle
from sklearn_discourse.causal._reading import ReadingMixin
from sklearn_discourse.causal._stacks import OF_TOKENS, STACKS
from sklearn_discourse.causal._traces import Inventory, trace
from sklearn_discourse.causal._training import Examples, Trainer
from sklearn_discourse.causal._transitions import ALWAYS_KNOWN, Action
from sklearn_discourse.metrics import causal_score
from sklearn_discourse.neural._batches import hold_back
from sklearn_discourse.neural._runtime import limited_threads, resolve_device, seeded
from sklearn_discourse.neural._training import OPTIMIZERS, make_optimizer
from sklearn_discourse.text import Argument, CausalInstance
from sklearn_discourse.utils.checks import check_choice, check_count, check_number

Targets = Sequence[Sequence[CausalInstance]]


class DeepCxTagger(ReadingMixin, BaseEstimator):
    """DOC"""

    __metadata_request__fit: ClassVar = {"X_val": True, "y_val": True}

    def __init__(
        self,
        vectors: Any = None,
        *,
        parser: Any = None,
        encoder: Any = None,
        encoder_layer: int = -1,
        features: Sequence[str] = ("words", "vectors", "tags", "path", "history"),
        known_connectives_only: bool = False,
        max_length: int = 300,
        cell: str = "standard",
        embedding_size: int = 32,
        optimizer: str = "adam",
        learning_rate: float = 0.005,
        learning_rate_decay: float = 0.08,
        max_grad_norm: float | None = 5.0,
        batch_size: int = 16,
        max_epochs: int = 30,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        patience: int = 8,
        alpha: float = 1e-6,
        dropout: float = 0.2,
        average: bool = True,
        device: str = "cpu",
        n_threads: int | None = 1,
        random_state: Any = None,
        verbose: bool | int = False,
    ) -> None:
        self.vectors = vectors
        self.parser = parser
        self.encoder = encoder
        self.encoder_layer = encoder_layer
        self.features = features
        self.known_connectives_only = known_connectives_only
        self.max_length = max_length
        self.cell = cell
        self.embedding_size = embedding_size
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.learning_rate_decay = learning_rate_decay
        self.max_grad_norm = max_grad_norm
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.alpha = alpha
        self.dropout = dropout
        self.average = average
        self.device = device
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, *, X_val: Any = None, y_val: Any = None) -> Self:
        """Train the tagger.

        Parameters
        ----------
        X : array-like of shape (n_sentences,)
            Strings, token lists or `Argument`.
        y : array-like of shape (n_sentences,)
            A list of `CausalInstance` for each sentence.
        X_val, y_val : array-like, optional
            A dev set to stop on, in place of sentences held back from `X`.

        Returns
        -------
        self
        """
        self.__dict__.pop("weights_", None)  # A fit that fails must not leave an old one usable.
        self._check_params()
        device = resolve_device(self.device)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        rng = np.random.default_rng(seed)
        sentences, targets, n_train = self._split(X, y, X_val, y_val, rng)

        with limited_threads(self.n_threads):
            sentences = self._fit_reading(sentences, n_train, device)
            actions = self._fit_actions(sentences, targets, n_train)
            train = self._make_examples(sentences[:n_train], actions[:n_train], device)
            dev = None
            if n_train < len(sentences):
                dev = self._make_examples(sentences[n_train:], actions[n_train:], device)
            decoder = self._make_decoder()

            def dev_f1(network: Network) -> float:
                assert dev is not None
                return causal_score(targets[n_train:], decoder.decode(network, dev.sentences)).f1

            with seeded(seed, device):
                trainer = self._make_trainer(self._make_network().initialize().to(device), device)
                self.weights_, self.best_epoch_, self.history_ = trainer.train(
                    train, dev, dev_f1, rng
                )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Find the causal instances of each sentence.

        Parameters
        ----------
        X : array-like of shape (n_sentences,)
            Strings, token lists or `Argument`. The indices of a string's instances point into
            ``Argument(string).tokens``.

        Returns
        -------
        ndarray of shape (n_sentences,) and dtype object
            A list of `CausalInstance` for each sentence, in the order of their connectives.
        """
        check_is_fitted(self)
        sentences = self._parse(check_sentences(X, self.max_length))
        self._warn_of_missing_syntax(sentences, self.features_, stacklevel=3)
        device = resolve_device(self.device, fall_back=True)
        with limited_threads(self.n_threads):
            network = self._restore_network().to(device)
            found = self._make_decoder().decode(network, self._read(sentences, device))
        return np.fromiter(found, dtype=object, count=len(found))

    def score(self, X: Any, y: Any) -> float:
        """Return the F1 of the connectives, matched exactly.

        Parameters
        ----------
        X : array-like of shape (n_sentences,)
            Strings, token lists or `Argument`.
        y : array-like of shape (n_sentences,)
            A list of `CausalInstance` for each sentence.

        Returns
        -------
        float
        """
        sentences = check_sentences(X, self.max_length)
        return causal_score(check_targets(y, sentences), self.predict(sentences)).f1

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        tags.target_tags.required = True
        return tags

    def _check_params(self) -> None:
        check_features(self.features)
        if not isinstance(self.encoder, str | os.PathLike | None):
            raise TypeError(
                f"encoder must be a name or a folder; got a {type(self.encoder).__name__}. "
                "Write a loaded model and its tokenizer to a folder with save_pretrained."
            )
        check_choice(self.cell, "cell", CELLS)
        check_choice(self.optimizer, "optimizer", OPTIMIZERS)
        for name in ("known_connectives_only", "early_stopping", "average"):
            check_choice(getattr(self, name), name, (True, False))
        for name in ("max_length", "embedding_size", "batch_size", "max_epochs", "patience"):
            check_count(getattr(self, name), name)
        if self.n_threads is not None:
            check_count(self.n_threads, "n_threads")
        if self.max_grad_norm is not None:
            check_number(self.max_grad_norm, "max_grad_norm")
        check_number(self.learning_rate, "learning_rate")
        check_number(self.learning_rate_decay, "learning_rate_decay", allow_zero=True)
        check_number(self.validation_fraction, "validation_fraction", below=1)
        check_number(self.alpha, "alpha", allow_zero=True)
        check_number(self.dropout, "dropout", allow_zero=True, below=1)

    def _split(
        self, X: Any, y: Any, X_val: Any, y_val: Any, rng: np.random.Generator
    ) -> tuple[list[Argument], Targets, int]:
        """Return the training and then the dev sentences, their targets, and the first count."""
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val go together: pass both or neither.")
        sentences = check_sentences(X, self.max_length)
        targets = check_targets(y, sentences)
        if not any(targets):
            raise ValueError("y has no causal instance, so there is nothing to learn.")
        if X_val is not None:
            dev = check_sentences(X_val, self.max_length, "X_val")
            if not any(dev_targets := check_targets(y_val, dev, "y_val")):
                raise ValueError("y_val has no causal instance, so it cannot tell epochs apart.")
            return sentences + dev, targets + dev_targets, len(sentences)
        if self.early_stopping:
            is_causal = np.array(list(map(bool, targets)))
            kept, held = hold_back(
                is_causal, np.arange(len(targets)), self.validation_fraction, rng
            )
            if is_causal[held].any():
                order = [*kept, *held]
                return [sentences[i] for i in order], [targets[i] for i in order], len(kept)
            warnings.warn(
                f"{is_causal.sum()} sentence(s) with instances are too few to hold any back for "
                f"early stopping, so all are trained on for {self.max_epochs} epochs. Pass X_val "
                "and y_val, or set early_stopping=False.",
                stacklevel=3,
            )
        return sentences, targets, len(sentences)

    def _fit_actions(
        self, sentences: Sequence[Argument], targets: Targets, n_train: int
    ) -> list[list[Action]]:
        """Return the oracle's actions, and note the actions and connectives of training."""
        tokens = [sentence.tokens for sentence in sentences]
        actions = list(map(oracle, tokens, targets))
        if n_lost := sum(map(count_lost, tokens, targets, actions)):
            warnings.warn(
                f"The transitions cannot express {n_lost} of the {sum(map(len, targets))} gold "
                "instances, so these are learned in part or not at all. Each shares its first "
                "word with another instance's connective.",
                stacklevel=3,
            )
        self.n_inexpressible_ = n_lost
        seen = {action for sequence in actions[:n_train] for action in sequence}
        self.actions_ = [str(each) for each in (*ALWAYS_KNOWN, *sorted(seen - set(ALWAYS_KNOWN)))]
        spelt = {
            spell(words, instance.connective)
            for words, instances in zip(tokens[:n_train], targets, strict=False)
            for instance in instances
        }
        self.connectives_ = sorted(spelt)
        return actions

    def _make_examples(
        self, sentences: Sequence[Argument], actions: Sequence[list[Action]], device: torch.device
    ) -> Examples:
        inventory, relations = Inventory(self.actions_), number_symbols(self.relations_)
        traces = {
            row: trace(sentence, gold, inventory, relations, self._stacks())
            for row, (sentence, gold) in enumerate(zip(sentences, actions, strict=True))
            # A dev sentence may need an action that training lacks, and then has no loss.
            if gold and inventory.numbers.keys() >= set(gold)
        }
        return Examples(self._read(sentences, device, keep_states=True), traces)

    def _stacks(self) -> list[str]:
        return [name for name in STACKS if name in OF_TOKENS or name in self.features_]

    def _make_network(self) -> Network:
        symbols = {
            kind: (len(known) + 1, int(self.embedding_size) if kind == "words" else TAG_SIZE)
            for kind, known in self.symbols_.items()
        }
        return Network(
            symbols,
            self._count_fixed(),
            self._stacks(),
            n_actions=len(self.actions_),
            n_relations=len(self.relations_) + 1,
            cell=self.cell,
            dropout=self.dropout,
        )

    def _restore_network(self) -> Network:
        with torch.device("meta"):  # Draws no random numbers and allocates nothing.
            network = self._make_network()
        # Copies, as torch takes only writable arrays, and joblib may have mapped ours read-only.
        network.load_state_dict({k: torch.tensor(w) for k, w in self.weights_.items()}, assign=True)
        return network

    def _make_decoder(self) -> Decoder:
        lexicon = Lexicon(self.connectives_) if self.known_connectives_only else None
        return Decoder(Inventory(self.actions_), number_symbols(self.relations_), lexicon)

    def _make_trainer(self, network: Network, device: torch.device) -> Trainer:
        return Trainer(
            network,
            make_optimizer(
                network.parameters(), self.optimizer, self.learning_rate, self.alpha, device
            ),
            learning_rate=self.learning_rate,
            learning_rate_decay=self.learning_rate_decay,
            max_grad_norm=self.max_grad_norm,
            batch_size=int(self.batch_size),
            max_epochs=self.max_epochs,
            patience=self.patience if self.early_stopping else None,
            average=self.average,
            verbose=bool(self.verbose),
        )
