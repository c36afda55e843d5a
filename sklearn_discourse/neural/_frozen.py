"""Pretrained networks that are only read, and so are shared within a process."""

from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import nn

from sklearn_discourse.neural._pretrained import load_config, load_network
from sklearn_discourse.utils.hub import Checkpoint

# Both transformers and we put hooks on a network during a call.
network_lock = Lock()


@lru_cache(maxsize=2)
def frozen_network(
    checkpoint: Checkpoint, with_word_head: bool, device: torch.device, bfloat16: bool
) -> Any:
    """Load a network for inference. Hold `network_lock` while it runs."""
    network = load_network(checkpoint, with_word_head=with_word_head).requires_grad_(False)
    for module in network.modules():
        # Autocast would convert these for each batch. A new parameter leaves tied embeddings alone.
        if bfloat16 and isinstance(module, nn.Linear):
            module.weight = nn.Parameter(module.weight.bfloat16(), requires_grad=False)
    return network.to(device).eval()


def layer_number(checkpoint: Checkpoint, layer: Any, name: str) -> int:
    """Count the layer from the bottom. `name` is that of the parameter that gave it."""
    depth = load_config(checkpoint).num_hidden_layers
    if not isinstance(layer, int | np.integer) or not 0 < abs(int(layer)) <= depth:
        raise ValueError(
            f"{name} must be from 1 to {depth}, or from -1 to -{depth}; got {layer!r}."
        )
    return int(layer) % (depth + 1)
