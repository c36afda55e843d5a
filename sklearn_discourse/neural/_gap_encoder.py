"""A frozen pretrained encoder, from pairs to features."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from scipy.special import softmax
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from sklearn_discourse import __version__
from sklearn_discourse.neural._connectives import (
    all_connectives,
    check_connectives,
    score_spellings,
    spellings,
)
from sklearn_discourse.neural._encodings import Encoding, open_store
from sklearn_discourse.neural._frozen import frozen_network, layer_number, network_lock
from sklearn_discourse.neural._gap import GapTexts, gap_mean, is_chinese
from sklearn_discourse.neural._pretrained import (
    MODEL_PARAMETERS,
    PretrainedMixin,
    autocast,
    load_config,
    load_template,
    pieces_in_batch,
)
from sklearn_discourse.neural._runtime import limited_threads, resolve_device
from sklearn_discourse.text import Pair
from sklearn_discourse.utils.checks import check_count
from sklearn_discourse.utils.hub import Checkpoint


class GapEncoder(PretrainedMixin, TransformerMixin, BaseEstimator):
    __doc__ = f"""Read a masked language model's state where the connective would stand.

    The model sees ``Arg1 <mask> Arg2``, or in Chinese ``Arg1，<mask><mask>Arg2``, and is not
    trained. A process encodes each distinct pair once, while its cache of 1 GiB has room, so
    folds and grid points cost little more than one pass.

    Parameters
    ----------
    {MODEL_PARAMETERS}
    layer : int
        Whose output to read, counted from 1, or back from the last, which is -1.
    device : str
        ``"cpu"``, ``"cuda"``, another torch device, or ``"auto"`` for CUDA where there is one.
        A fitted encoder uses the CPU where its device is absent.
    n_threads : int or None
        Threads for torch; None leaves its own setting.
    memory : path or joblib.Memory, optional
        A folder that keeps the encodings for workers and later runs: the latest 4 GiB for each
        model and setting.
    verbose : bool or "auto"
        Show a progress bar on standard error; ``"auto"`` does so in a terminal.

    Attributes
    ----------
    model_ : str
        The model's name, or the full path of its folder. If the folder is gone, the same files
        are looked for in `model`.
    revision_ : str
        Its commit, or a digest of the folder's files. `transform` loads exactly this one.
    n_features_out_ : int
        The width of the model's states.
    n_features_in_ : int
        Always 2.
    feature_names_in_ : ndarray of str
        The columns of `X`, where it was a data frame.

    Examples
    --------
    >>> from sklearn_discourse import GapEncoder
    >>> encoder = GapEncoder(getfixture("tiny_model"))  # Leave the name out for roberta-base.
    >>> encoder.fit_transform([("It rained.", "The match was off.")]).shape
    (1, 16)
    """

    def __init__(
        self,
        model: Any = None,
        *,
        revision: str | None = None,
        max_length: int = 512,
        precision: str = "auto",
        layer: int = -1,
        device: str = "auto",
        n_threads: int | None = None,
        memory: Any = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.model = model
        self.revision = revision
        self.max_length = max_length
        self.precision = precision
        self.layer = layer
        self.device = device
        self.n_threads = n_threads
        self.memory = memory
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the model and record its revision. Nothing is learned from the text.

        Parameters
        ----------
        X : pairs
            Strings, token lists or `Argument`.
        y : ignored

        Returns
        -------
        self
        """
        self.__dict__.pop("n_features_out_", None)
        pairs = self._check_pairs(X, reset=True)
        resolve_device(self.device)
        self._cache_folder()
        if self.n_threads is not None:
            check_count(self.n_threads, "n_threads")
        checkpoint = self._pin_model(pairs)
        load_template(checkpoint)
        layer_number(checkpoint, self.layer, "layer")
        self.n_features_out_ = load_config(checkpoint).hidden_size
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Encode each pair.

        Parameters
        ----------
        X : pairs
            Strings, token lists or `Argument`.

        Returns
        -------
        ndarray of shape (n_rows, n_features) and dtype float32
        """
        check_is_fitted(self)
        pairs = self._check_pairs(X, reset=False)
        checkpoint = self._checkpoint()
        bfloat16 = self._uses_bfloat16(resolve_device(self.device, fall_back=True))
        layer = layer_number(checkpoint, self.layer, "layer")
        settings = _digest(__version__, self.revision_, int(self.max_length), bfloat16, layer).hex()
        # The tokens decide the language, and so the gap, of a pair that mixes scripts.
        keys = [_digest(settings, pair[0].text, pair[1].text, is_chinese(pair)) for pair in pairs]

        with open_store(self._cache_folder(), settings) as store:
            found = store.get(set(keys))
            new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in found}
            if new_keys := list(new):
                texts = load_template(checkpoint).fill(list(new.values()), self.max_length)
                with self._reading(checkpoint, with_word_head=False) as (network, device):
                    for rows in self._batches(texts, device):
                        states = _read_gap(network, layer, *texts.batch(rows, device))
                        batch = {
                            new_keys[row]: Encoding(state.copy(), bool(texts.is_trimmed[row]))
                            for row, state in zip(rows, states, strict=True)
                        }
                        store.put(batch)
                        found |= batch
        n_trimmed = sum(found[key].is_trimmed for key in keys)
        self._warn_of_losses(load_template(checkpoint), pairs, n_trimmed)
        return np.stack([found[key].state for key in keys])

    def suggest_connectives(
        self, X: Any, *, k: int | None = 5, connectives: Sequence[str] | None = None
    ) -> list[dict[str, float]]:
        """Say which connectives the model would put between the arguments. No ``fit`` is needed.

        A connective of several word pieces gets as many masks, and the product of their
        probabilities, which understates it. Its forms with and without a capital count together.

        Parameters
        ----------
        X : pairs
            Strings, token lists or `Argument`.
        k : int or None
            How many connectives to give for each pair; None for all.
        connectives : list of str, optional
            The candidates. By default, common ones of each pair's language.

        Returns
        -------
        list of dict
            For each pair, connectives and their probabilities, the likeliest first. Those of all
            the candidates add up to 1.

        Examples
        --------
        >>> from sklearn_discourse import GapEncoder
        >>> encoder = GapEncoder(getfixture("tiny_model"))
        >>> pairs = [("We left", "it rained")]
        >>> sorted(encoder.suggest_connectives(pairs, connectives=["but", "because"])[0])
        ['because', 'but']
        """
        if k is not None:
            check_count(k, "k")
        if not self.__sklearn_is_fitted__():
            X = self._check_pairs(X, reset=False)
            fitted = type(self)(**self.get_params(deep=False)).fit(X)
            return fitted.suggest_connectives(X, k=k, connectives=connectives)
        pairs = self._check_pairs(X, reset=False)
        checkpoint = self._checkpoint()
        template = load_template(checkpoint)
        if connectives is not None:
            connectives = check_connectives(connectives, template, "connectives")

        suggestions: list[dict[str, float]] = [{}] * len(pairs)
        is_trimmed = np.zeros(len(pairs), dtype=bool)
        languages = np.array(["zh" if is_chinese(pair) else "en" for pair in pairs])
        for language in np.unique(languages):
            rows = np.flatnonzero(languages == language)
            candidates = all_connectives(language) if connectives is None else connectives
            words = [word for word in dict.fromkeys(candidates) if spellings(template, word)]
            if not words:
                raise ValueError(
                    f"{self.model_} knows no connective for the language of row {rows[0]}."
                )
            scores, is_trimmed[rows] = self._score(checkpoint, [pairs[row] for row in rows], words)
            for row, shares in zip(rows, softmax(scores, axis=1), strict=True):
                best = np.argsort(-shares, kind="stable")[:k]
                suggestions[row] = {str(words[i]): float(shares[i]) for i in best}
        self._warn_of_losses(template, pairs, int(is_trimmed.sum()))
        return suggestions

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns ``gap0``, ``gap1`` and so on.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        return np.array([f"gap{i}" for i in range(self.n_features_out_)], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_out_")

    def _checkpoint(self) -> Checkpoint:
        """Find the model of ``fit``. A folder may have moved, as its digest vouches for it."""
        is_gone = Path(self.model_).is_absolute() and not Path(self.model_).is_dir()
        name = os.fspath(self.model) if is_gone and self.model is not None else self.model_
        return Checkpoint.find(name, self.revision_)

    def _score(
        self, checkpoint: Checkpoint, pairs: Sequence[Pair], words: Sequence[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each word's log-probability in each gap, and which pairs were trimmed."""
        template = load_template(checkpoint)
        by_width = defaultdict(list)
        for column, word in enumerate(words):
            for pieces in spellings(template, word):
                by_width[len(pieces)].append((column, pieces))
        scores = np.full((len(pairs), len(words)), -np.inf)
        with self._reading(checkpoint, with_word_head=True) as (network, device):
            for width in sorted(by_width):
                columns, lines = zip(*by_width[width], strict=True)
                texts = template.fill(pairs, self.max_length, width)
                for rows in self._batches(texts, device):
                    found = score_spellings(network, texts, rows, torch.tensor(lines), device)
                    np.logaddexp.at(scores, np.ix_(rows, columns), found.numpy(force=True))
        return scores, texts.is_trimmed

    @contextmanager
    def _reading(
        self, checkpoint: Checkpoint, *, with_word_head: bool
    ) -> Iterator[tuple[Any, torch.device]]:
        device = resolve_device(self.device, fall_back=True)
        bfloat16 = self._uses_bfloat16(device)
        with network_lock, limited_threads(self.n_threads):
            network = frozen_network(checkpoint, with_word_head, device, bfloat16)
            with torch.inference_mode(), autocast(device, bfloat16):
                yield network, device

    def _batches(self, texts: GapTexts, device: torch.device) -> Iterator[np.ndarray]:
        hidden = None if self.verbose == "auto" else not self.verbose
        batches = texts.batches(pieces_in_batch(device))
        with tqdm(total=len(texts), unit="pair", disable=hidden) as bar:
            for rows in batches:
                yield rows
                bar.update(len(rows))

    def _cache_folder(self) -> Any:
        folder = getattr(self.memory, "location", self.memory)
        if not isinstance(folder, str | os.PathLike | None):
            raise ValueError(f"memory must be a folder or a joblib.Memory; got {self.memory!r}.")
        return folder


def _read_gap(network: Any, layer: int, pieces: Any, is_real: Any, is_gap: Any) -> np.ndarray:
    is_last = layer == network.config.num_hidden_layers
    output = network(input_ids=pieces, attention_mask=is_real, output_hidden_states=not is_last)
    states = output.last_hidden_state if is_last else output.hidden_states[layer]
    return gap_mean(states, is_gap).numpy(force=True)


def _digest(*parts: Any) -> bytes:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()
