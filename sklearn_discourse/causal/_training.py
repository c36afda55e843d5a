"""The training loop."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from sklearn_discourse.causal._inputs import Sentences
from sklearn_discourse.causal._network import Network
from sklearn_discourse.causal._traces import Trace, join
from sklearn_discourse.neural._batches import split_rows
from sklearn_discourse.neural._training import export_weights

_PERFECT_F1 = 0.999


@dataclass
class Examples:
    """Sentences, and the gold trace of each row that has tokens."""

    sentences: Sentences
    traces: dict[int, Trace]

    def loss(self, network: Network, rows: Sequence[int] | np.ndarray) -> Tensor:
        """Sum the negative log-probabilities of these rows' gold actions, among the legal ones."""
        device = network.actions.device
        steps = join([self.traces[row] for row in rows], device)
        scores = network(self.sentences.batch(np.asarray(rows), device), steps.readings)
        scores = scores.masked_fill(~steps.legal, -math.inf)
        return nn.functional.cross_entropy(scores, steps.gold, reduction="sum")

    def batches(self, size: int, rng: np.random.Generator | None = None) -> list[np.ndarray]:
        """Split the rows into batches of like length, shuffled by `rng`."""
        lengths = self.sentences.lengths if size > 1 else None
        return split_rows(np.array(list(self.traces)), lengths, size, rng) if self.traces else []


@dataclass
class Trainer:
    """Trains a network by epochs, and keeps the best. The fields are the tagger's parameters."""

    network: Network
    optimizer: torch.optim.Optimizer
    learning_rate: float
    learning_rate_decay: float
    max_grad_norm: float | None
    batch_size: int
    max_epochs: int
    patience: int | None
    average: bool
    verbose: bool

    def train(
        self,
        train: Examples,
        dev: Examples | None,
        dev_f1: Callable[[Network], float],
        rng: np.random.Generator,
    ) -> tuple[dict[str, np.ndarray], int, list[dict[str, float]]]:
        """Return the best weights, their epoch and the curves; without `patience`, the last."""
        history: list[dict[str, float]] = []
        best_merit = (-math.inf, -math.inf)
        result = deepcopy(self.network) if self.average else self.network
        n_batches = self.max_epochs * math.ceil(len(train.traces) / self.batch_size)
        with tqdm(total=n_batches, unit="batch", disable=not self.verbose) as progress:
            for epoch in range(1, self.max_epochs + 1):
                record = {
                    "epoch": epoch,
                    "train_loss": self._learn(train, epoch, result, rng, progress),
                }
                if dev is not None:
                    record |= {"dev_loss": _mean_loss(result, dev), "dev_f1": dev_f1(result)}
                history.append(record)
                progress.set_postfix(record)
                if dev is None or self.patience is None:
                    continue
                if (merit := (record["dev_f1"], -record["dev_loss"])) > best_merit:
                    best_merit, best_epoch, weights = merit, epoch, export_weights(result)
                # Until the first connective is found, a flat F1 says nothing about progress.
                is_stale = epoch - best_epoch >= self.patience and best_merit[0] > 0
                if is_stale or best_merit[0] >= _PERFECT_F1:
                    break
        if dev is None or self.patience is None:
            return export_weights(result), len(history), history
        return weights, best_epoch, history

    @torch.enable_grad()
    def _learn(
        self, train: Examples, epoch: int, result: Network, rng: np.random.Generator, progress: tqdm
    ) -> float:
        """Make one pass, leave its outcome in `result`, and return a sentence's mean loss."""
        network = self.network.train()
        parameters, means = list(network.parameters()), list(result.parameters())
        (group,) = self.optimizer.param_groups
        group["lr"] = self.learning_rate / (1 + self.learning_rate_decay * (epoch - 1))
        losses = []
        for step, rows in enumerate(train.batches(self.batch_size, rng), 1):
            loss = train.loss(network, rows)
            # Dividing by the full size keeps the rows of a short last batch at their weight.
            (loss / min(self.batch_size, len(train.traces))).backward()
            if self.max_grad_norm is not None:
                nn.utils.clip_grad_norm_(parameters, self.max_grad_norm, foreach=True)
            self.optimizer.step()
            self.optimizer.zero_grad()
            if self.average:
                for mean, current in zip(means, parameters, strict=True):
                    mean.detach().lerp_(current.detach(), 1 / step)
            losses.append(loss.detach())
            progress.update()
        total = torch.stack(losses).double().sum()
        if not all(values.isfinite().all() for values in (total, *parameters)):
            raise ValueError(
                f"Training diverged in epoch {epoch}: the loss or a weight is NaN or infinite. "
                f"Lower learning_rate (now {self.learning_rate})."
            )
        return total.item() / len(train.traces)


@torch.no_grad()
def _mean_loss(network: Network, examples: Examples) -> float:
    losses = [examples.loss(network.eval(), rows).item() for rows in examples.batches(64)]
    return sum(losses) / max(len(examples.traces), 1)
