"""A pretrained model's embedding table, and the tokenizer that splits words for it."""

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from sklearn_discourse.utils.extras import import_extra
from sklearn_discourse.utils.files import PathLike
from sklearn_discourse.utils.hub import quiet_transformers
from sklearn_discourse.words._vocabulary import SharedArrays


class SubwordSplitter(SharedArrays):
    """A tokenizer kept as its JSON definition, so that a saved model needs no download."""

    def __init__(self, definition: str, unknown_piece: int | None) -> None:
        self._definition = np.frombuffer(definition.encode(), dtype=np.uint8)
        self._unknown_piece = unknown_piece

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

    def split(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the known pieces of all the words, and how many belong to each."""
        # Byte-level tokenizers take a word without a space before it for the tail of another.
        texts = [f" {word}".encode(errors="replace").decode() for word in words]
        pieces = [
            [piece for piece in encoding.ids if piece != self._unknown_piece]
            for encoding in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        ]
        rows = np.fromiter(chain.from_iterable(pieces), dtype=np.intp)
        return rows, np.fromiter(map(len, pieces), dtype=np.intp)


def load_embedding_table(
    name: PathLike, revision: str | None
) -> tuple[list[str], np.ndarray, SubwordSplitter]:
    """Return a model's word pieces, their input embeddings and its tokenizer."""
    name = os.fspath(name)
    with quiet_transformers() as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
        model = transformers.AutoModel.from_pretrained(name, revision=revision)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ValueError(f"{name} has no fast tokenizer (tokenizer.json). Choose another model.")
    matrix = model.get_input_embeddings().weight.detach().float().numpy()
    if len(tokenizer) > len(matrix):
        raise ValueError(f"{name} has {len(tokenizer)} word pieces but {len(matrix)} embeddings.")
    # Some models pad their table with rows that no piece uses.
    names = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    pieces = [piece or f"<unused {row}>" for row, piece in enumerate(names)]
    splitter = SubwordSplitter(tokenizer.backend_tokenizer.to_str(), tokenizer.unk_token_id)
    return pieces, matrix[: len(pieces)].copy(), splitter
