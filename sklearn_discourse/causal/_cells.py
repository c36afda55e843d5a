"""Two kinds of LSTM. Each reads padded blocks in training, and single items in decoding."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

N_LAYERS = 2


class StandardLSTM(nn.Module):
    """torch's LSTM, which has a fused kernel."""

    def __init__(self, n_inputs: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.layers = nn.LSTM(n_inputs, size, N_LAYERS)

    def forward(self, block: Tensor) -> Tensor:
        """Map (n_steps, n_sequences, n_inputs) to the top layer's output at each place."""
        self.layers.flatten_parameters()  # cuDNN wants one buffer, which copying breaks up.
        return self.layers(block)[0]

    def step(self, inputs: Tensor, memory: Tensor) -> Tensor:
        """Read one item in each row. `memory` has each layer's cell and then its output."""
        before, after = memory.split(self.size, dim=1), []
        # The fused kernel is compiled anew for each number of rows, which costs more than it saves.
        for layer, (of_input, of_output, bias, other_bias) in enumerate(self.layers.all_weights):
            cell, output = before[2 * layer : 2 * layer + 2]
            sums = linear(inputs, of_input, bias) + linear(output, of_output, other_bias)
            admit, keep, _, emit = sums.sigmoid().chunk(4, dim=1)
            cell = keep * cell + admit * sums[:, 2 * self.size : 3 * self.size].tanh()
            inputs = emit * cell.tanh()
            after += [cell, inputs]
        return torch.cat(after, dim=1)


class _PeepholeLayer(nn.Module):
    def __init__(self, n_inputs: int, size: int) -> None:
        super().__init__()
        self.of_input = nn.Linear(n_inputs, 3 * size)
        self.of_output = nn.Linear(size, 3 * size, bias=False)
        self.admit_peephole = nn.Linear(size, size, bias=False)
        self.emit_peephole = nn.Linear(size, size, bias=False)

    def forward(self, projected: Tensor, cell: Tensor, output: Tensor) -> tuple[Tensor, Tensor]:
        admit, content, emit = (projected + self.of_output(output)).chunk(3, dim=1)
        cell = cell.lerp(content.tanh(), (admit + self.admit_peephole(cell)).sigmoid())
        return cell, (emit + self.emit_peephole(cell)).sigmoid() * cell.tanh()


class PeepholeLSTM(nn.Module):
    """The original's LSTM: the gates see the cell, which forgets as much as it admits."""

    def __init__(self, n_inputs: int, size: int) -> None:
        super().__init__()
        self.size = size
        widths = [n_inputs] + [size] * (N_LAYERS - 1)
        self.layers = nn.ModuleList(_PeepholeLayer(width, size) for width in widths)

    def forward(self, block: Tensor) -> Tensor:
        """Map (n_steps, n_sequences, n_inputs) to the top layer's output at each place."""
        for layer in self.layers:
            cell = output = block.new_zeros(block.shape[1], self.size)
            outputs = []
            for projected in layer.get_submodule("of_input")(block):
                cell, output = layer(projected, cell, output)
                outputs.append(output)
            block = torch.stack(outputs)
        return block

    def step(self, inputs: Tensor, memory: Tensor) -> Tensor:
        """Read one item in each row. `memory` has each layer's cell and then its output."""
        before, after = memory.split(self.size, dim=1), []
        for number, layer in enumerate(self.layers):
            projected = layer.get_submodule("of_input")(inputs)
            cell, inputs = layer(projected, *before[2 * number : 2 * number + 2])
            after += [cell, inputs]
        return torch.cat(after, dim=1)


CELLS = {"standard": StandardLSTM, "peephole": PeepholeLSTM}
