"""A frozen pretrained encoder's state for each token."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from sklearn_discourse.neural._frozen import frozen_network, layer_number, network_lock
from sklearn_discourse.neural._pretrained import autocast, load_config, pieces_in_batch
from sklearn_discourse.neural._ragged import first_rows
from sklearn_discourse.text import Argument
from sklearn_discourse.utils.cache import BoundedCache
from sklearn_discourse.utils.hub import Checkpoint

Words = tuple[str, ...]

recent_states: BoundedCache[np.ndarray] = BoundedCache(2**30)


class TokenEncoder:
    """Gives each token the mean state of its word pieces, or zeros if it has none.

    A sentence with more pieces than the model takes is read in consecutive windows.
    """

    def __init__(self, checkpoint: Checkpoint, layer: int, device: torch.device) -> None:
        config = load_config(checkpoint)
        self.size: int = config.hidden_size
        self._checkpoint, self._device = checkpoint, device
        self._layer = layer_number(checkpoint, layer, "encoder_layer")
        # RoBERTa keeps two of its positions for itself.
        self._n_positions = getattr(config, "max_position_embeddings", 514) - 2

    def encode(self, sentences: Sequence[Argument]) -> list[np.ndarray]:
        """Return (n_tokens, size) for each sentence. A process encodes the same words once."""
        setting = self._checkpoint, self._layer
        found: dict[Words, Any] = {
            each.tokens: recent_states.get((setting, each.tokens)) for each in sentences
        }
        if new := [words for words, states in found.items() if states is None]:
            with network_lock, torch.inference_mode(), autocast(self._device, False):
                found.update(zip(new, self._read(new), strict=True))
            for words in new:
                recent_states.put((setting, words), found[words], found[words].nbytes)
        return [found[each.tokens] for each in sentences]

    def _read(self, sentences: Sequence[Words]) -> list[np.ndarray]:
        tokenizer = _load_tokenizer(self._checkpoint)
        windows = tokenizer(
            [" ".join(words) for words in sentences],
            truncation=True,
            max_length=min(self._n_positions, tokenizer.model_max_length),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_special_tokens_mask=True,
        )
        sums = [np.zeros((len(words), self.size), dtype=np.float32) for words in sentences]
        counts = [np.zeros((len(words), 1), dtype=np.float32) for words in sentences]
        for window, states in self._run(windows["input_ids"], tokenizer.pad_token_id or 0):
            row = windows["overflow_to_sample_mapping"][window]
            starts = first_rows(np.array([len(word) + 1 for word in sentences[row]]))
            is_text = np.equal(windows["special_tokens_mask"][window], 0)
            ends = np.array(windows["offset_mapping"][window])[is_text, 1]
            owners = np.searchsorted(starts, ends, side="right") - 1
            np.add.at(sums[row], owners, states[is_text])
            np.add.at(counts[row], owners, 1)
        for total, count in zip(sums, counts, strict=True):
            total /= count.clip(min=1)
        return sums

    def _run(self, windows: Sequence[list[int]], pad: int) -> Any:
        """Yield the number and the states of each window, the longest first."""
        network = frozen_network(self._checkpoint, False, self._device, False)
        order = sorted(range(len(windows)), key=lambda window: -len(windows[window]))
        start = 0
        while start < len(order):
            width = len(windows[order[start]])
            batch = order[start : start + max(pieces_in_batch(self._device) // width, 1)]
            start += len(batch)
            lengths = [len(windows[window]) for window in batch]
            pieces = [windows[w] + [pad] * (width - n) for w, n in zip(batch, lengths, strict=True)]
            output = network(
                input_ids=torch.tensor(pieces, device=self._device),
                attention_mask=(torch.arange(width) < torch.tensor(lengths)[:, None]).to(
                    self._device, torch.long
                ),
                output_hidden_states=True,
            )
            states = output.hidden_states[self._layer].numpy(force=True)
            for window, length, rows in zip(batch, lengths, states, strict=True):
                yield window, rows[:length]


@lru_cache(maxsize=8)
def _load_tokenizer(checkpoint: Checkpoint) -> Any:
    return checkpoint.load("AutoTokenizer")
