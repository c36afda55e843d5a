"""A pretrained encoder, fine-tuned to read the sense at the gap."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.base import clone

from sklearn_discourse.datasets import Corpus
from sklearn_discourse.neural._base import NEURAL_ATTRIBUTES, NEURAL_PARAMETERS, NeuralClassifier
from sklearn_discourse.neural._batches import Examples
from sklearn_discourse.neural._fine_tuning import (
    connective_embeddings,
    explicit_rows,
    knows_connectives,
    schedule,
)
from sklearn_discourse.neural._gap import GapTexts
from sklearn_discourse.neural._gap_network import GapNetwork
from sklearn_discourse.neural._pretrained import (
    MODEL_PARAMETERS,
    PretrainedMixin,
    load_config,
    load_network,
    load_template,
    main_language,
    without_pooler,
)
from sklearn_discourse.neural._runtime import resolve_device
from sklearn_discourse.neural._training import Trainer
from sklearn_discourse.text import Pair
from sklearn_discourse.utils.checks import check_choice, check_count, check_number
from sklearn_discourse.utils.hub import Checkpoint, quiet_transformers


class TransformerClassifier(PretrainedMixin, NeuralClassifier):
    __doc__ = f"""Fine-tune a masked language model to tell the sense where the connective would be.

    `X` is pairs of strings, token lists or `Argument`, which are read as `GapEncoder` reads them.
    The embeddings stay fixed. A fitted model holds all its weights and its tokenizer, and needs
    neither the network nor the model's folder.

    Parameters
    ----------
    {MODEL_PARAMETERS}
    top_layers : int, optional
        Train only this many of the encoder's last layers. The others then run once, not in each
        epoch, in models built like BERT and while their states take under 4 GiB.
    warmup : float
        The share of the steps over which the learning rate rises to `learning_rate`. It then falls
        in a line, to zero at the end of `max_epochs`.
    connective_start : "auto", bool or dict
        Keep the model's head for masked words, and start each sense from the output embeddings of
        its connectives. Those of the PDTB's and CDTB's senses are built in; a dict gives a list of
        connectives for any label. It needs ``hidden_layer_sizes=()``. ``"auto"`` does so where it
        can: if the model has that head, and most labels have built-in connectives.
    extra_rows : Corpus, optional
        The corpus that `X` comes from, loaded with its explicit relations too. Training opens with
        one epoch on those, without their connectives. Only the documents of the training pairs
        are used; they are recognised by the pairs' text, so this holds in any cross-validation.
        `X` itself must have no explicit relations. `save_model` leaves the corpus out, so set it
        again before a new fit of a loaded model.
    {NEURAL_PARAMETERS}

    Attributes
    ----------
    model_ : str
        The name of the model, or of its folder.
    revision_ : str
        Its commit, or a digest of the folder's files.
    config_ : str
        The model's architecture, as JSON.
    connective_start_ : bool
        Whether training started from the connectives.
    n_extra_rows_ : int
        How many explicit relations were trained on.
    {NEURAL_ATTRIBUTES}

    Examples
    --------
    >>> from sklearn_discourse import TransformerClassifier
    >>> X = [("It rained.", "We left."), ("It rained.", "We stayed.")] * 10
    >>> y = ["Cause", "Concession"] * 10
    >>> tiny = getfixture("tiny_model")  # Leave the model out for roberta-base.
    >>> model = TransformerClassifier(tiny, top_layers=2, random_state=0).fit(X, y)
    >>> model.predict_proba([("It snowed.", "We left.")]).shape
    (1, 2)
    """

    _prediction_batch_size: ClassVar[int] = 32

    def __init__(
        self,
        model: Any = None,
        *,
        revision: str | None = None,
        max_length: int = 256,
        precision: str = "auto",
        top_layers: int | None = None,
        warmup: float = 0.1,
        connective_start: str | bool | Mapping[Any, Sequence[str]] = "auto",
        extra_rows: Corpus | None = None,
        hidden_layer_sizes: Sequence[int] = (),
        optimizer: str = "adamw",
        learning_rate: float = 3e-5,
        batch_size: int = 16,
        max_epochs: int = 4,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        patience: int = 2,
        loss: str = "cross_entropy",
        alpha: float = 0.01,
        dropout: float = 0.1,
        class_weight: Any = None,
        device: str = "auto",
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool | int = False,
    ) -> None:
        self.model = model
        self.revision = revision
        self.max_length = max_length
        self.precision = precision
        self.top_layers = top_layers
        self.warmup = warmup
        self.connective_start = connective_start
        self.extra_rows = extra_rows
        self.hidden_layer_sizes = hidden_layer_sizes
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.loss = loss
        self.alpha = alpha
        self.dropout = dropout
        self.class_weight = class_weight
        self.device = device
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_clone__(self) -> Self:
        # The default would copy the corpus, argument by argument.
        params = self.get_params(deep=False)
        extra_rows = params.pop("extra_rows")
        return type(self)(**clone(params, safe=False), extra_rows=extra_rows)

    def _check_params(self) -> None:
        super()._check_params()
        if self.top_layers is not None:
            check_count(self.top_layers, "top_layers")
        check_number(self.warmup, "warmup", allow_zero=True, below=1)
        if not isinstance(self.connective_start, Mapping):
            check_choice(self.connective_start, "connective_start", ("auto", True, False))
        if self.connective_start and self.connective_start != "auto" and self._hidden_sizes():
            raise ValueError("connective_start needs hidden_layer_sizes=().")
        extra = self.extra_rows
        if isinstance(extra, str):
            raise ValueError(
                f"extra_rows must be a Corpus; got {extra!r:.80}. A saved model does not keep it: "
                "set it again with set_params(extra_rows=corpus), or to None."
            )
        if extra is not None and (not isinstance(extra, Corpus) or extra.target is None):
            raise ValueError(f"extra_rows must be a labelled Corpus or None; got {extra!r:.80}.")

    def _make_inputs(self, X: Any, *, reset: bool) -> GapTexts:
        pairs = self._check_pairs(X, reset=reset)
        if reset:
            checkpoint = self._pin_model(pairs)
            self._template = load_template(checkpoint)
            # The fitted model stands alone, so it keeps no path of this machine.
            settings = json.loads(load_config(checkpoint).to_json_string(use_diff=False))
            settings.pop("_name_or_path", None)
            self.config_ = json.dumps(settings)
            if Path(self.model_).is_absolute():
                self.model_ = Path(self.model_).name
        return self._fill(pairs)

    def _fill(self, pairs: Sequence[Pair]) -> GapTexts:
        texts = self._template.fill(pairs, self.max_length)
        self._warn_of_losses(self._template, pairs, int(texts.is_trimmed.sum()))
        return texts

    def _make_module(self) -> GapNetwork:
        # This may come from a stranger's file, and an "implementation" can name code on the Hub.
        settings = json.loads(self.config_, object_hook=_without_implementations)
        auto_class = "AutoModelForMaskedLM" if self.connective_start_ else "AutoModel"
        with quiet_transformers() as transformers:
            encoder = getattr(transformers, auto_class).from_config(
                transformers.AutoConfig.for_model(**settings),
                dtype=torch.float32,
                trust_remote_code=False,
            )
        return self._wrap(without_pooler(encoder), resolve_device(self.device, fall_back=True))

    def _wrap(self, encoder: Any, device: torch.device) -> GapNetwork:
        words = encoder.get_output_embeddings()
        head = self._make_head(encoder.config.hidden_size if words is None else words.in_features)
        return GapNetwork(encoder, head, dropout=self.dropout, bfloat16=self._uses_bfloat16(device))

    def _start_module(
        self, train: Any, dev: Any, device: torch.device, rng: np.random.Generator
    ) -> GapNetwork:
        pairs = [train.inputs.pairs[row] for row in train.rows]
        labels = self.classes_.tolist()
        extra = self._extra_examples(pairs, labels)
        self.n_extra_rows_ = len(extra or ())

        name = self.model_ if self.model is None else os.fspath(self.model)
        checkpoint = Checkpoint.find(name, self.revision_)
        encoder = self._load_encoder(checkpoint, labels, main_language(pairs))
        words = encoder.get_output_embeddings()
        self.connective_start_ = words is not None
        network = self._wrap(encoder, device)
        if self.connective_start_:
            given = self.connective_start if isinstance(self.connective_start, Mapping) else {}
            network.head.weights[0].data = connective_embeddings(
                words.weight.detach(),
                self._template,
                labels,
                main_language(pairs),
                given,
                warn=self.connective_start != "auto",
            )
        network.to(device).freeze(self.top_layers)

        if extra is not None:
            Trainer(
                network,
                criterion=self._make_criterion,
                optimizer=partial(
                    self._make_optimizer, device=device, n_rows=len(extra), n_epochs=1
                ),
                lr=self.learning_rate,
                max_epochs=1,
                batch_size=int(self.batch_size),
                device=device,
                verbose=self.verbose,
            ).train(extra, None, patience=None, average=False, rng=rng)
        network.keep_frozen_states(train.inputs, device)
        if dev is not None and dev.inputs is not train.inputs:
            network.keep_frozen_states(dev.inputs, device)
        return network

    def _load_encoder(self, checkpoint: Checkpoint, labels: list[Any], language: str) -> Any:
        """Load the encoder, with its head for masked words if training is to start from that."""
        if self.connective_start != "auto":
            return load_network(checkpoint, with_word_head=bool(self.connective_start))
        if not self._hidden_sizes() and knows_connectives(self._template, labels, language):
            # Only loading tells: a sentence encoder's configuration may name a head that it lacks.
            with suppress(ValueError):
                return load_network(checkpoint, with_word_head=True)
        return load_network(checkpoint, with_word_head=False)

    def _extra_examples(self, training: Sequence[Pair], labels: list[Any]) -> Examples | None:
        if self.extra_rows is None:
            return None
        rows = explicit_rows(self.extra_rows, training, labels)
        targets = np.array([labels.index(label) for label in rows.target])
        texts = self._fill(list(map(tuple, rows.data)))
        return Examples(texts, np.arange(len(rows)), targets, np.ones(len(rows)))

    def _make_optimizer(
        self, parameters: Any, lr: float, *, device: torch.device, n_rows: int, n_epochs: int = 0
    ) -> torch.optim.Optimizer:
        optimizer = super()._make_optimizer(parameters, lr, device=device, n_rows=n_rows)
        n_steps = (n_epochs or self.max_epochs) * math.ceil(n_rows / self.batch_size)
        schedule(optimizer, n_steps, self.warmup)
        return optimizer


def _without_implementations(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if "implementation" not in key}
