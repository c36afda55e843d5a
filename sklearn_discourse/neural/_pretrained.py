"""What the frozen and the fine-tuned encoder share: the model, its precision, and the warnings."""

import os
import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import nn

from sklearn_discourse.neural._gap import SHORTEST_LENGTH, GapTemplate, is_chinese
from sklearn_discourse.text import Pair, PairsMixin
from sklearn_discourse.utils.checks import check_choice, check_count
from sklearn_discourse.utils.hub import Checkpoint

DEFAULT_MODELS = {"en": "FacebookAI/roberta-base", "zh": "google-bert/bert-base-chinese"}

MODEL_PARAMETERS = """model : str or path, optional
        A masked language model on Hugging Face, or its folder. By default
        ``"FacebookAI/roberta-base"``, or ``"google-bert/bert-base-chinese"`` if most training
        pairs are Chinese.
    revision : str, optional
        A branch, tag or commit of the model.
    max_length : int
        The most word pieces in a pair, if the model takes so many. A longer pair loses the start
        of Arg1 and the end of Arg2, with one counted warning.
    precision : {"auto", "float32", "bfloat16"}
        The type in which matrices are multiplied. ``"auto"`` is bfloat16 on hardware that has
        instructions for it. In bfloat16 a row's result depends slightly on its batch."""


class PretrainedMixin(PairsMixin):
    """The parameters of `MODEL_PARAMETERS`."""

    model: Any
    revision: str | None
    max_length: int
    precision: str

    def _pin_model(self, pairs: Sequence[Pair]) -> Checkpoint:
        """Check the parameters, and record which model they mean for these training pairs."""
        check_count(self.max_length, "max_length", minimum=SHORTEST_LENGTH)
        check_choice(self.precision, "precision", ("auto", "float32", "bfloat16"))
        if not isinstance(self.model, str | os.PathLike | None):
            raise TypeError(
                f"model must be a name or a folder; got a {type(self.model).__name__}. "
                "Write a loaded model and its tokenizer to a folder with save_pretrained."
            )
        if not isinstance(self.revision, str | None):
            raise ValueError(f"revision must be a string or None; got {self.revision!r}.")
        name = DEFAULT_MODELS[main_language(pairs)] if self.model is None else os.fspath(self.model)
        self.model_, self.revision_ = checkpoint = Checkpoint.find(name, self.revision)
        return checkpoint

    def _uses_bfloat16(self, device: torch.device) -> bool:
        if self.precision != "auto":
            return self.precision == "bfloat16"
        if device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        # Emulated bfloat16 is slower than float32, and older torch cannot tell it from the real.
        features: Any = getattr(torch.cpu, "get_capabilities", dict)()
        return device.type == "cpu" and any(map(features.get, ("avx512_bf16", "amx_bf16")))

    def _warn_of_losses(self, template: GapTemplate, pairs: Sequence[Pair], n_trimmed: int) -> None:
        if n_trimmed:
            limit = min(self.max_length, template.longest)
            advice = f"max_length may rise to {template.longest}"
            warnings.warn(
                f"{n_trimmed} of {len(pairs)} pair(s) exceed {limit} word pieces, and lose the "
                "start of Arg1 or the end of Arg2. "
                f"{advice if limit < template.longest else 'The model takes no more'}.",
                stacklevel=4,
            )
        if not template.knows_chinese() and (n_chinese := sum(map(is_chinese, pairs))):
            warnings.warn(
                f"{n_chinese} of {len(pairs)} pair(s) are Chinese, which {self.model_} cannot "
                f"read. Choose a model such as {DEFAULT_MODELS['zh']}.",
                stacklevel=4,
            )
        elif (share := template.unknown_share(pairs)) > 0.5:
            warnings.warn(
                f"About {share:.0%} of the word pieces are unknown to {self.model_}. Choose a "
                "model for this language, or a multilingual one.",
                stacklevel=4,
            )


def main_language(pairs: Sequence[Pair]) -> str:
    """Return ``"zh"`` if most pairs are Chinese, and otherwise ``"en"``."""
    return "zh" if 2 * sum(map(is_chinese, pairs)) > len(pairs) else "en"


def autocast(device: torch.device, bfloat16: bool) -> torch.autocast:
    """Multiply matrices in bfloat16 if asked. Sums between the layers stay in float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=bfloat16)


def pieces_in_batch(device: torch.device) -> int:
    """Size a batch that is only read. On a CPU, a larger one just overflows the caches."""
    return 1024 if device.type == "cpu" else 16_384


@lru_cache(maxsize=8)
def load_config(checkpoint: Checkpoint) -> Any:
    """Return the model's configuration, which callers must leave unchanged."""
    return checkpoint.load("AutoConfig")


@lru_cache(maxsize=8)
def load_template(checkpoint: Checkpoint) -> GapTemplate:
    """Return the model's way to write a pair."""
    n_positions = getattr(load_config(checkpoint), "max_position_embeddings", 514)
    return GapTemplate(checkpoint.load("AutoTokenizer"), n_positions)


def load_network(checkpoint: Checkpoint, *, with_word_head: bool) -> Any:
    """Load the encoder in float32, alone or with the head that predicts masked words."""
    network, report = checkpoint.load(
        "AutoModelForMaskedLM" if with_word_head else "AutoModel",
        dtype=torch.float32,
        output_loading_info=True,
    )
    # transformers fills what a checkpoint lacks with random numbers.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        cause = "a head that predicts masked words" if with_word_head else "some of its weights"
        raise ValueError(
            f"{checkpoint.name} lacks {cause} ({missing[0]} is missing). "
            f"Choose a masked language model, such as {DEFAULT_MODELS['en']}."
        )
    return without_pooler(network)


def without_pooler(network: nn.Module) -> nn.Module:
    """Remove the layer on the first piece, which reading the gap never uses."""
    if hasattr(network, "pooler"):
        network.register_module("pooler", None)
    return network
