"""What differs among architectures: their stack of layers, and what padding does to them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

# Architectures whose layers pass on one tensor, and do not depend on their place in the stack.
_PLAIN_STACKS = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")


def is_plain_stack(network: Any) -> bool:
    """Say whether `only_layers` is known to be right for this architecture."""
    return network.config.model_type in _PLAIN_STACKS


def find_layers(network: Any) -> nn.ModuleList | None:
    """Return the stack of layers, or None where they share their weights, as ALBERT's do."""
    depth = network.config.num_hidden_layers
    stacks = (each for each in network.base_model.modules() if isinstance(each, nn.ModuleList))
    return next((stack for stack in stacks if len(stack) == depth), None)


@contextmanager
def only_layers(network: Any, part: slice) -> Iterator[nn.ModuleList]:
    """Take the other layers out of the network for the block."""
    stack: Any = find_layers(network)
    layers = list(stack)
    del stack[:]
    try:
        yield stack.extend(layers[part])
    finally:
        del stack[:]
        stack.extend(layers)


@torch.no_grad()
def shield_from_padding(network: Any) -> None:
    """Make a network that cannot mask its padding, as ConvBERT and FNet cannot, run rows apart."""
    if is_plain_stack(network):
        return
    base = network.base_model
    pieces = torch.arange(5, 13)[None]
    alone = base(input_ids=pieces, attention_mask=torch.ones_like(pieces))[0]
    padded = base(
        input_ids=pad(pieces, (0, 4)), attention_mask=pad(torch.ones_like(pieces), (0, 4))
    )
    if not torch.allclose(alone, padded[0][:, : pieces.shape[1]], atol=1e-4 * alone.abs().max()):
        base.forward = partial(_run_rows_apart, base)
        network.register_forward_pre_hook(_note_lengths, with_kwargs=True)


def _note_lengths(network: Any, args: object, options: dict[str, Tensor]) -> None:
    """Pass the rows' lengths around a head that, like FNet's, does not hand on the mask."""
    network.base_model.row_lengths = options["attention_mask"].sum(1).tolist()


def _run_rows_apart(base: Any, *args: Any, **options: Any) -> Any:
    forward = partial(type(base).forward, base)
    options |= zip(signature(forward).parameters, args, strict=False)
    input_ids = options.pop("input_ids")
    width = input_ids.shape[1]
    lengths = vars(base).pop("row_lengths", [width] * len(input_ids))
    options.pop("attention_mask", None)
    outputs = [
        forward(row[None, :length], **options)
        for row, length in zip(input_ids, lengths, strict=True)
    ]

    def join(states: Iterable[Tensor]) -> Tensor:
        return torch.cat([pad(each, (0, 0, 0, width - each.shape[1])) for each in states])

    joined = {"last_hidden_state": join(each[0] for each in outputs)}
    if outputs[0].hidden_states is None:
        return type(outputs[0])(**joined)
    layers = zip(*(each.hidden_states for each in outputs), strict=True)
    return type(outputs[0])(**joined, hidden_states=tuple(map(join, layers)))
