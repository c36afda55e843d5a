"""A pair as one text for a masked language model, with masks where a connective would stand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sklearn_discourse.text import Pair, has_chinese
from sklearn_discourse.utils.extras import import_extra

#: The longest gap that `max_length` must leave room for, with a few pieces of each argument.
SHORTEST_LENGTH = 16
_PAIRS_SAMPLED = 32

_CHINESE_COMMA = "，"
_CHINESE_STOPS = tuple("，。、；：！？,.;:!?")
_CHINESE_SAMPLE = "因为所以但是"
# Segmented corpora have spaces that no Chinese model met in training.
_SPACE_IN_CHINESE = re.compile(r"(?<=[^\x00-\x7f]) | (?=[^\x00-\x7f])")


def is_chinese(pair: Pair) -> bool:
    """Say whether a pair is Chinese, and does not merely quote a Chinese name."""
    if not any(has_chinese(argument.text) for argument in pair):
        return False
    words = [word for argument in pair for word in argument.tokens if word[:1].isalpha()]
    return 3 * sum(map(has_chinese, words)) > len(words)


@dataclass
class GapTexts:
    """Rows of word pieces. In each, `n_masks` masks begin at `starts`."""

    pairs: Sequence[Pair]
    pieces: list[list[int]]
    starts: np.ndarray
    n_masks: np.ndarray
    is_trimmed: np.ndarray
    pad: int

    def __post_init__(self) -> None:
        self.lengths: Any = np.array(list(map(len, self.pieces)))
        #: Each row's states below the layers in training, where these are kept.
        self.states: list[Tensor] | None = None

    def __len__(self) -> int:
        return len(self.pieces)

    def batch(self, rows: np.ndarray, device: torch.device) -> tuple[Any, ...]:
        """Return the padded pieces, which of them are real, which are the gap, and any states."""
        positions = np.arange(self.lengths[rows].max())
        is_real = positions < self.lengths[rows, None]
        pieces = np.full(is_real.shape, self.pad)
        pieces[is_real] = np.concatenate([self.pieces[row] for row in rows])
        offsets = positions - self.starts[rows, None]
        is_gap = (offsets >= 0) & (offsets < self.n_masks[rows, None])
        tensors = [torch.from_numpy(values) for values in (pieces, is_real.astype(int), is_gap)]
        if self.states is not None:
            states = [self.states[row] for row in rows]
            tensors.append(torch.nn.utils.rnn.pad_sequence(states, batch_first=True))
        return tuple(tensor.to(device) for tensor in tensors)

    def batches(self, most_pieces: int) -> list[np.ndarray]:
        """Split the rows by length into batches of at most `most_pieces`, padding included."""
        order = np.argsort(-self.lengths, kind="stable")
        batches, start = [], 0
        while start < len(order):
            size = max(most_pieces // self.lengths[order[start]], 1)
            batches.append(order[start : start + size])
            start += size
        return batches


class GapTemplate:
    """A model's tokenizer and special pieces, as plain data that can be saved with an estimator."""

    def __init__(self, tokenizer: Any, n_positions: int) -> None:
        if not hasattr(tokenizer, "backend_tokenizer") or tokenizer.mask_token_id is None:
            raise ValueError(
                f"{tokenizer.name_or_path} lacks a mask token or a fast tokenizer. Choose a masked "
                "language model, such as FacebookAI/roberta-base."
            )
        self._definition = np.frombuffer(tokenizer.backend_tokenizer.to_str().encode(), np.uint8)
        self._mask = tokenizer.mask_token_id
        self._pad = tokenizer.pad_token_id or 0
        self._unknown = tokenizer.unk_token_id
        self._special = sorted(set(tokenizer.all_special_ids) - {self._unknown})
        framed = tokenizer(tokenizer.mask_token)["input_ids"]
        self._opening = [p for p in framed[: framed.index(self._mask)] if p in self._special]
        self._closing = framed[framed.index(self._mask) + 1 :]
        # RoBERTa spends two of its positions on padding.
        self.longest = int(min(tokenizer.model_max_length, n_positions - 2))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tokenizer"}

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizers = import_extra("tokenizers", extra="transformers")
        tokenizer = tokenizers.Tokenizer.from_buffer(self._definition.tobytes())
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A user's "<mask>" is text.
        return tokenizer

    def split(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the pieces of each text, none of them a special one."""
        texts = [text.encode(errors="replace").decode() for text in texts]
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [self._as_text(encoding.ids) for encoding in encodings]

    def spell(self, words: Sequence[str]) -> list[list[int]]:
        """Return the pieces of each word as it would stand in the gap; none if it is unknown."""
        spellings = self.split([word if has_chinese(word) else f" {word}" for word in words])
        return [[] if self._unknown in pieces else pieces for pieces in spellings]

    def knows_chinese(self) -> bool:
        """Say whether common Chinese characters are pieces, not unknown or cut into bytes."""
        return 0 < len(self.spell([_CHINESE_SAMPLE])[0]) <= len(_CHINESE_SAMPLE) + 1

    def unknown_share(self, pairs: Sequence[Pair]) -> float:
        """Estimate the share of unknown pieces from a sample, as each fold asks for it again."""
        sample = pairs[:: 1 + len(pairs) // _PAIRS_SAMPLED]
        lines = self.split([argument.text for pair in sample for argument in pair])
        return sum(line.count(self._unknown) for line in lines) / max(sum(map(len, lines)), 1)

    def fill(self, pairs: Sequence[Pair], max_length: int, n_masks: int | None = None) -> GapTexts:
        """Join each pair. The gap is by default one mask, or in Chinese a comma and two masks."""
        chinese = list(map(is_chinese, pairs))
        halves = self.split(
            [text for p, c in zip(pairs, chinese, strict=True) for text in _word_halves(p, c)]
        )
        widths = [n_masks or 1 + each for each in chinese]
        frame = len(self._opening) + len(self._closing)
        pieces, starts, is_trimmed = [], [], []
        for first, second, width in zip(halves[::2], halves[1::2], widths, strict=True):
            room = max(min(max_length, self.longest) - frame - width, 0)
            is_trimmed.append(len(first) + len(second) > room)
            # Each half is sure of half the room, and may use what the other leaves.
            second = second[: max(room // 2, room - len(first))]
            before = self._opening + first[max(len(first) + len(second) - room, 0) :]
            pieces.append(before + [self._mask] * width + second + self._closing)
            starts.append(len(before))
        return GapTexts(
            pairs, pieces, np.array(starts), np.array(widths), np.array(is_trimmed), self._pad
        )

    def _as_text(self, pieces: list[int]) -> list[int]:
        """Spell out special pieces, which a SentencePiece vocabulary finds in plain text too."""
        if set(pieces).isdisjoint(self._special):
            return pieces
        spelled = []
        for piece in pieces:
            if piece in self._special:
                letters = " ".join(self._tokenizer.id_to_token(piece))
                spelled += self._tokenizer.encode(letters, add_special_tokens=False).ids
            else:
                spelled.append(piece)
        return spelled


def _word_halves(pair: Pair, chinese: bool) -> tuple[str, str]:
    """Return the text before the masks, and the text after them."""
    first, second = (" ".join(argument.text.split()) for argument in pair)
    if not chinese:
        return first, second and f" {second}"
    first, second = (_SPACE_IN_CHINESE.sub("", text) for text in (first, second))
    return first if first.endswith(_CHINESE_STOPS) else first + _CHINESE_COMMA, second


def gap_mean(states: Tensor, is_gap: Tensor) -> Tensor:
    """Average each row's states over its masks, in float32."""
    weights = is_gap / is_gap.sum(dim=1, keepdim=True)
    return (states.float() * weights[..., None]).sum(dim=1)
