"""The trained network in NumPy, so that parsing needs no torch.

A matrix product rounds differently for each shape of its operands. So rows are multiplied in blocks
of one size, and a document's result is the same to the last bit whatever else is in its batch.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from sklearn_discourse.parser._windows import Batch


def _rounds_alike(n_rows: int) -> bool:
    """Say whether a product rounds a row the same in each place of a block."""
    values = np.random.default_rng(0).normal(size=(129, 128)).astype(np.float32)
    products = np.tile(values[0], (n_rows, 1)) @ values[1:]
    return bool((products == products[0]).all())


# Sixteen rows are faster, but OpenBLAS's kernel for AVX2 treats only up to eight alike.
_BLOCK = 16 if _rounds_alike(16) else 8
_LAYER_NORM_EPSILON = 1e-5

Weights = Mapping[str, np.ndarray]


class ArrayNetwork:
    """Has the parts of `ParserNetwork` under the same names, as functions of arrays."""

    def __init__(self, weights: Weights, n_layers: int) -> None:
        weights = {name: np.asarray(each, dtype=np.float32) for name, each in weights.items()}
        self._words = weights.get("embedder.words.weight")
        self._spellings = weights.get("embedder.spellings.weight")
        self._projection = _Linear(weights, "projection.0"), _norm(weights, "projection.1")
        self.layers = [ArrayLSTM(weights, f"layers.{number}") for number in range(n_layers)]
        self.norms = [_norm(weights, f"norms.{number}") for number in range(n_layers)]
        self.argument_layer = ArrayLSTM(weights, "argument_layer")
        for name in ("boundaries", "places", "kinds", "extent_steps"):
            if f"{name}.weight" in weights:
                setattr(self, name, weights[f"{name}.weight"].__getitem__)
        for name in ("scope", "anchors", "arguments", "masks"):
            if f"{name}.weight" in weights:
                setattr(self, name, _Linear(weights, name))
        for name in ("tokens", "gaps", "altlex", "distances", "extents", "senses"):
            if f"{name}.0.weight" in weights:
                setattr(self, name, _head(weights, name))

    masks: Callable[[np.ndarray], np.ndarray]

    def embed(self, batch: Batch) -> np.ndarray:
        """Give each token a vector, from what the embedder has made of it."""
        linear, norm = self._projection
        inputs = batch.inputs("tokens")
        if self._words is not None and self._spellings is not None:
            spellings = self._spellings[inputs[:, 1:]].reshape(len(inputs), -1)
            inputs = self.join([self._words[inputs[:, 0]], spellings])
        vectors = norm(linear(inputs))
        if "masks" in batch.windows[0].inputs:
            vectors[batch.inputs("follows_mask")] += self.masks(batch.inputs("masks"))
        return vectors

    @staticmethod
    def array(values: np.ndarray) -> np.ndarray:
        """Take an array in."""
        return values

    dropout = array

    @staticmethod
    def rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Index the first axis."""
        return table.take(rows, axis=0)

    @staticmethod
    def join(parts: Sequence[np.ndarray]) -> np.ndarray:
        """Join along the last axis."""
        return np.concatenate(parts, axis=-1)

    @staticmethod
    def mean(states: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Average the rows of each sequence. An empty one gives zeros."""
        shares = np.repeat(1 / np.maximum(lengths, 1), lengths).astype(np.float32)
        layout = shares, np.arange(len(states)), np.append(0, np.cumsum(lengths))
        return sparse.csr_array(layout, shape=(len(lengths), len(states))) @ states


class _Linear:
    def __init__(self, weights: Weights, name: str) -> None:
        self._weight = np.ascontiguousarray(weights[f"{name}.weight"].T)
        self._bias = weights[f"{name}.bias"]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        n_inputs, n_outputs = self._weight.shape
        rows = inputs.reshape(-1, n_inputs)
        blocks = np.zeros((_whole_blocks(len(rows)), n_inputs), dtype=np.float32)
        blocks[: len(rows)] = rows
        outputs = (blocks.reshape(-1, _BLOCK, n_inputs) @ self._weight).reshape(-1, n_outputs)
        outputs += self._bias
        return outputs[: len(rows)].reshape(*inputs.shape[:-1], n_outputs)


def _head(weights: Weights, name: str) -> Callable[[np.ndarray], np.ndarray]:
    hidden, output = _Linear(weights, f"{name}.0"), _Linear(weights, f"{name}.3")

    def head(inputs: np.ndarray) -> np.ndarray:
        states = hidden(inputs)
        return output(states * ndtr(states))

    return head


def _norm(weights: Weights, name: str) -> Callable[[np.ndarray], np.ndarray]:
    scale, shift = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def norm(states: np.ndarray) -> np.ndarray:
        states = states - states.mean(axis=1, keepdims=True)
        states /= np.sqrt(np.square(states).mean(axis=1, keepdims=True) + _LAYER_NORM_EPSILON)
        states *= scale
        states += shift
        return states

    return norm


class ArrayLSTM:
    """A bidirectional LSTM over sequences that lie end to end, with torch's weights."""

    def __init__(self, weights: Weights, name: str) -> None:
        matrices, biases = [], []
        for lstm in (f"{name}.directions.0", f"{name}.directions.1"):
            matrices.append(np.hstack([weights[f"{lstm}.weight_{p}_l0"] for p in ("ih", "hh")]))
            biases.append(weights[f"{lstm}.bias_ih_l0"] + weights[f"{lstm}.bias_hh_l0"])
        self._size = len(biases[0]) // 4
        # Gates come first, so that each is one piece of memory. With their weights halved, one
        # tanh serves all four: a sigmoid is (tanh(x / 2) + 1) / 2.
        halves = np.array([0.5, 0.5, 0.5, 1], dtype=np.float32).reshape(4, 1, 1, 1, 1)
        by_gate = np.reshape(matrices, (2, 4, 1, self._size, -1))[:, [0, 1, 3, 2]]
        self._weight = np.ascontiguousarray(by_gate.transpose(1, 0, 2, 4, 3) * halves)
        bias = np.reshape(biases, (2, 4, 1, 1, self._size))[:, [0, 1, 3, 2]]
        self._bias = bias.swapaxes(0, 1) * halves

    def __call__(self, inputs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Map (n_tokens, n_inputs) to (n_tokens, size)."""
        (n_tokens, n_inputs), size = inputs.shape, self._size
        order = np.argsort(-lengths, kind="stable")
        firsts, lengths = (np.cumsum(lengths) - lengths)[order], lengths[order]
        ends = np.stack([firsts, firsts + lengths - 1])
        sides, moves = np.array([[0], [1]]), np.array([[1], [-1]])

        outputs = np.empty((n_tokens, 2, size), dtype=np.float32)
        n_blocks = _whole_blocks(len(lengths)) // _BLOCK
        given = np.zeros((2, n_blocks, _BLOCK, n_inputs + size), dtype=np.float32)
        cells = np.zeros((2, n_blocks, _BLOCK, size), dtype=np.float32)
        by_sequence = given.reshape(2, -1, n_inputs + size)
        # The longest sequences come first, so those that have not ended are the first n.
        for step, n in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()):
            tokens, used = ends[:, :n] + moves * step, _whole_blocks(n) // _BLOCK
            by_sequence[:, :n, :n_inputs] = inputs.take(tokens, axis=0)
            gates = given[:, :used] @ self._weight
            gates += self._bias
            np.tanh(gates, out=gates)
            gates[:3] += 1
            gates[:3] *= 0.5
            entering, kept, shown, new = gates
            cell = cells[:, :used]
            cell *= kept
            new *= entering
            cell += new
            shown *= np.tanh(cell)
            given[:, :used, :, n_inputs:] = shown
            outputs[tokens, sides] = shown.reshape(2, -1, size)[:, :n]
        return outputs.reshape(n_tokens, 2 * size)


def _whole_blocks(n_rows: int) -> int:
    return -(-n_rows // _BLOCK) * _BLOCK
