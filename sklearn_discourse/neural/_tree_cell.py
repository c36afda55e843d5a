"""The binary Tree-LSTM cell, applied to all the nodes of one height at a time."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable


class ComposeTrees(torch.autograd.Function):
    """From the leaves' states and cells to the states of all nodes, numbered as in `Levels`.

    `weight` maps two children's states to five gates, in this order: output, left forget, right
    forget, input, update.

    The backward pass is written out because autograd would, for every height, copy the states of
    all nodes and build a gradient as big as `weight`. Here each of those happens once.
    """

    @staticmethod
    def forward(
        ctx: Any,
        leaf_states: Tensor,
        leaf_cells: Tensor,
        weight: Tensor,
        bias: Tensor,
        children: Tensor,
        widths: list[int],
    ) -> Tensor:
        (n_leaves, size), n_inner = leaf_states.shape, sum(widths)
        states, cells = weight.new_empty(2, n_leaves + n_inner, size)
        states[:n_leaves], cells[:n_leaves] = leaf_states, leaf_cells
        child_states, child_cells = weight.new_empty(2, n_inner, 2 * size)
        gates = weight.new_empty(n_inner, 5 * size)
        squashed = weight.new_empty(n_inner, size)

        for below, s_below, c_below, all_gates, s, c, tanh_c in _by_level(
            widths,
            children.view(-1, 2),
            child_states,
            child_cells,
            gates,
            states[n_leaves:],
            cells[n_leaves:],
            squashed,
        ):
            torch.index_select(states, 0, below.view(-1), out=s_below.view(-1, size))
            torch.index_select(cells, 0, below.view(-1), out=c_below.view(-1, size))
            torch.addmm(bias, s_below, weight, out=all_gates)
            o, f_left, f_right, i, u = all_gates.chunk(5, dim=1)
            c_left, c_right = c_below.chunk(2, dim=1)
            all_gates[:, : 4 * size].sigmoid_()
            torch.mul(i, u.tanh_(), out=c).addcmul_(f_left, c_left).addcmul_(f_right, c_right)
            torch.mul(o, torch.tanh(c, out=tanh_c), out=s)

        ctx.save_for_backward(weight, children, child_states, child_cells, gates, squashed)
        ctx.widths = widths
        return states

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        weight, children, child_states, child_cells, gates, squashed = ctx.saved_tensors
        n_inner, size = squashed.shape
        n_leaves = len(d_states) - n_inner
        o, forget, i, u = gates.split([size, 2 * size, size, size], dim=1)

        # What depends on the forward pass alone is done for all heights at once: the slope of a
        # node's state in its output gate and in its cell, and of its cell in the other gates.
        d_gates = torch.addcmul(gates, gates, gates, value=-1)
        d_o, d_forget, d_i, d_u = d_gates.split([size, 2 * size, size, size], dim=1)
        d_o.mul_(squashed)
        d_forget.mul_(child_cells)
        d_i.mul_(u)
        torch.addcmul(i, i * u, u, value=-1, out=d_u)
        cell_slopes = torch.addcmul(o, o * squashed, squashed, value=-1)

        d_states, d_cells = d_states.clone(), torch.zeros_like(d_states)
        transposed = weight.T
        levels = _by_level(
            ctx.widths,
            children.view(-1, 2),
            d_states[n_leaves:],
            d_cells[n_leaves:, None],
            cell_slopes[:, None],
            forget.unflatten(1, (2, size)),
            d_gates,
            d_o,
            d_gates[:, size:].unflatten(1, (4, size)),
        )
        for below, d_s, d_c, cell_slope, f, d_all_gates, d_output, d_others in reversed(levels):
            d_c.addcmul_(d_s[:, None], cell_slope)
            d_output.mul_(d_s)
            d_others.mul_(d_c)
            d_states.index_add_(0, below.view(-1), (d_all_gates @ transposed).view(-1, size))
            d_cells.index_add_(0, below.view(-1), (f * d_c).view(-1, size))

        d_weight, d_bias = child_states.T @ d_gates, d_gates.sum(dim=0)
        return d_states[:n_leaves], d_cells[:n_leaves], d_weight, d_bias, None, None


def _by_level(widths: list[int], *tensors: Tensor) -> list[tuple[Tensor, ...]]:
    """Return, for each height from the lowest, a view of each tensor's rows at that height."""
    return list(zip(*(tensor.split_with_sizes(widths) for tensor in tensors), strict=True))
