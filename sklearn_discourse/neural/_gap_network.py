"""The network that is fine-tuned: a pretrained encoder, and the head on its state at the gap."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Self

import torch
from torch import Tensor, nn

from sklearn_discourse.neural._gap import GapTexts, gap_mean
from sklearn_discourse.neural._head import Head
from sklearn_discourse.neural._pretrained import autocast, pieces_in_batch

#: Past this size, the frozen layers' states are computed again in each epoch.
MOST_BYTES_OF_STATES = 4 * 2**30
# Architectures whose layers pass on one tensor, and do not depend on their place in the stack.
_PLAIN_STACKS = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")


class GapNetwork(nn.Module):
    """Classify the state at the gap.

    `encoder` is a bare encoder, or a masked language model, of whose own head only the layers
    before the vocabulary are used.
    """

    def __init__(self, encoder: Any, head: Head, *, dropout: float, bfloat16: bool) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head
        self._in_bfloat16 = bfloat16
        self._frozen: list[nn.Module] = []
        self._n_frozen_layers = 0
        for name, module in list(encoder.named_modules()):
            if module is encoder.get_output_embeddings():
                encoder.set_submodule(name, nn.Identity())
            elif isinstance(module, nn.Dropout):
                module.p = dropout
            # Position numbers must join the saved state, as a restored network starts out empty.
            for key, buffer in list(module.named_buffers(recurse=False)):
                module.register_buffer(key, buffer, persistent=True)

    def forward(
        self, pieces: Tensor, is_real: Tensor, is_gap: Tensor, states: Tensor | None = None
    ) -> Tensor:
        shortcut = nullcontext() if states is None else self._starting_from(states.float())
        with shortcut, autocast(pieces.device, self._in_bfloat16):
            output = self.encoder(input_ids=pieces, attention_mask=is_real)
        return self.head(gap_mean(output[0], is_gap))

    def train(self, mode: bool = True) -> Self:
        """Keep dropout out of the frozen layers, so that their states are the same each time."""
        super().train(mode)
        for module in self._frozen:
            module.eval()
        return self

    def freeze(self, top_layers: int | None) -> None:
        """Fix the embeddings, and all layers but the top ones."""
        # The vocabulary's table is a third of the weights, and a small corpus meets little of it.
        self.encoder.get_input_embeddings().requires_grad_(False)
        embeddings = getattr(self.encoder.base_model, "embeddings", nn.Identity())
        embeddings.requires_grad_(False)
        if top_layers is not None and (lower := list(self._layers())[:-top_layers]):
            self._n_frozen_layers = len(lower)
            self._frozen = [embeddings, *lower]
            # All that comes before the top layers, as some models have more than embeddings there.
            first_trained = next(self._layers()[-top_layers].parameters())
            for parameter in self.encoder.base_model.parameters():
                if parameter is first_trained:
                    break
                parameter.requires_grad_(False)

    @torch.no_grad()
    def keep_frozen_states(self, texts: GapTexts, device: torch.device) -> None:
        """Run the frozen layers on `texts` now, so that no epoch has to."""
        config = self.encoder.config
        dtype = torch.bfloat16 if self._in_bfloat16 else torch.float32
        is_small = texts.lengths.sum() * config.hidden_size * dtype.itemsize <= MOST_BYTES_OF_STATES
        if not (self._n_frozen_layers and is_small and config.model_type in _PLAIN_STACKS):
            return
        self.eval()
        kept = {}
        with self._only_layers(slice(self._n_frozen_layers)), autocast(device, self._in_bfloat16):
            for rows in texts.batches(pieces_in_batch(device)):
                pieces, is_real, _ = texts.batch(rows, device)
                output = self.encoder.base_model(input_ids=pieces, attention_mask=is_real)
                for row, states in zip(rows, output[0].to("cpu", dtype), strict=True):
                    kept[row] = states[: texts.lengths[row]]
        texts.states = [kept[row] for row in range(len(texts))]

    def _layers(self) -> nn.ModuleList:
        depth = self.encoder.config.num_hidden_layers
        for module in self.encoder.base_model.modules():
            if isinstance(module, nn.ModuleList) and len(module) == depth:
                return module
        raise ValueError(
            f"The layers of a {self.encoder.config.model_type} model cannot be trained apart. "
            "Set top_layers=None."
        )

    @contextmanager
    def _only_layers(self, part: slice) -> Iterator[nn.ModuleList]:
        stack = self._layers()
        layers = list(stack)
        del stack[:]
        try:
            yield stack.extend(layers[part])
        finally:
            del stack[:]
            stack.extend(layers)

    @contextmanager
    def _starting_from(self, states: Tensor) -> Iterator[None]:
        with (
            self._only_layers(slice(self._n_frozen_layers, None)) as stack,
            stack[0].register_forward_pre_hook(lambda _, given: (states, *given[1:])),
        ):
            yield
