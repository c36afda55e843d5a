"""One training epoch of each structured model on GUM, on one thread, beside the stock recipes.

The stock recipes have the same equations, head and optimiser, and find their words and trees
ready. Ours is a whole ``fit``.
"""

from functools import partial, reduce

import nltk
import numpy as np
import torch
from _common import DATA, best_times, print_header, print_row
from threadpoolctl import threadpool_limits
from torch import nn
from torch.nn.utils import rnn

from sklearn_discourse import CNNClassifier, LSTMClassifier, TreeLSTMClassifier, WordVectors
from sklearn_discourse.datasets import load_gum

SIZE, HIDDEN, BATCH, WIDTHS = 300, 300, 32, (1, 2, 3)
rng = np.random.default_rng(0)
train = load_gum(DATA / "gum", split="train")
senses, targets = np.unique(train.target, return_inverse=True)
words = sorted({word for argument in train.data.flat for word in argument.tokens})
index = {word: number for number, word in enumerate(words)}
table = torch.tensor(rng.normal(scale=0.1, size=(len(words), SIZE)), dtype=torch.float32)
batches = np.split(rng.permutation(len(train)), range(BATCH, len(train), BATCH))


def word_ids(argument):
    return torch.tensor([index[word] for word in argument.tokens])


def nested_ids(argument):
    """The binarised tree, as nested pairs of word numbers."""
    leaves = iter(word_ids(argument).tolist())

    def convert(node):
        if isinstance(node, str):
            return next(leaves)
        return reduce(lambda left, right: (left, right), map(convert, node))

    return convert([nltk.Tree.fromstring(tree) for tree in argument.trees])


class PackedLSTM(nn.Module):
    n_outputs, prepare = SIZE, staticmethod(word_ids)

    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(SIZE, SIZE)

    def forward(self, arguments):
        packed = rnn.pack_sequence([table[ids] for ids in arguments], enforce_sorted=False)
        return rnn.pad_packed_sequence(self.lstm(packed)[0])[0].sum(dim=0)


class RecursiveTreeLSTM(nn.Module):
    n_outputs, prepare = SIZE, staticmethod(nested_ids)

    def __init__(self):
        super().__init__()
        self.leaf, self.inner = nn.Linear(SIZE, 3 * SIZE), nn.Linear(2 * SIZE, 5 * SIZE)

    def forward(self, arguments):
        return torch.stack([self.visit(tree)[2] for tree in arguments])

    def visit(self, node):
        """Return the node's state and cell, and the sum of the states in its subtree."""
        if isinstance(node, int):
            i, o, u = self.leaf(table[node]).chunk(3)
            c = i.sigmoid() * u.tanh()
            s = o.sigmoid() * c.tanh()
            return s, c, s
        (s_l, c_l, sum_l), (s_r, c_r, sum_r) = map(self.visit, node)
        i, f_l, f_r, o, u = self.inner(torch.cat([s_l, s_r])).chunk(5)
        c = i.sigmoid() * u.tanh() + f_l.sigmoid() * c_l + f_r.sigmoid() * c_r
        s = o.sigmoid() * c.tanh()
        return s, c, s + sum_l + sum_r


class PaddedCNN(nn.Module):
    n_outputs, prepare = len(WIDTHS) * SIZE, staticmethod(word_ids)

    def __init__(self):
        super().__init__()
        self.filters = nn.ModuleList(nn.Conv1d(SIZE, SIZE, width) for width in WIDTHS)

    def forward(self, arguments):
        x = rnn.pad_sequence([table[ids] for ids in arguments], batch_first=True).mT
        is_token = torch.arange(x.shape[2]) < torch.tensor([[len(ids)] for ids in arguments])
        responses = [
            layer(nn.functional.pad(x, (0, width - 1))).relu() * is_token[:, None]
            for width, layer in zip(WIDTHS, self.filters, strict=True)
        ]
        return torch.cat([each.amax(dim=2) for each in responses], dim=1)


def stock_epoch(cls):
    pairs = [[cls.prepare(argument) for argument in pair] for pair in train.data]

    def epoch():
        encoder = cls()
        head = nn.Sequential(
            nn.Linear(2 * cls.n_outputs, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, len(senses))
        )
        optimizer = torch.optim.Adagrad([*encoder.parameters(), *head.parameters()], fused=True)
        for rows in batches:
            encoded = encoder([argument for row in rows for argument in pairs[row]])
            scores = head(encoded.view(len(rows), -1))
            optimizer.zero_grad()
            nn.functional.cross_entropy(scores, torch.from_numpy(targets[rows])).backward()
            optimizer.step()

    return epoch


def our_epoch(cls, size):
    vectors = WordVectors(words, table[:, :size].numpy())
    model = cls(vectors, hidden_layer_sizes=(HIDDEN,), batch_size=BATCH, random_state=0)
    model.set_params(max_epochs=1, early_stopping=False)
    return partial(model.fit, train.data, train.target)


def products_alone(cls, n_outputs):
    """Each weight matrix's products for a batch as single calls, as if no row waited on another."""
    plan = []
    for rows in batches:
        tokens = [word for argument in train.data[rows].flat for word in argument.tokens]
        n_recurrent = len(tokens) - 2 * len(rows)
        # Rows, inputs, outputs, and whether the inputs need a gradient.
        plan += {
            LSTMClassifier: [
                (len(tokens), SIZE, 4 * SIZE, False),
                (n_recurrent, SIZE, 4 * SIZE, True),
            ],
            TreeLSTMClassifier: [
                (len(set(tokens)), SIZE, 3 * SIZE, False),
                (n_recurrent, 2 * SIZE, 5 * SIZE, True),
            ],
            CNNClassifier: [(len(tokens), width * SIZE, SIZE, False) for width in WIDTHS],
        }[cls]
        plan += [(len(rows), 2 * n_outputs, HIDDEN, True), (len(rows), HIDDEN, len(senses), True)]
    most = max(n_rows for n_rows, *_ in plan)
    operands = {
        (m, n): (torch.randn(most, m), torch.randn(m, n), torch.randn(most, n))
        for m, n in {step[1:3] for step in plan}
    }

    def epoch():
        for n_rows, m, n, passes_back in plan:
            x, weight, gradient = operands[m, n]
            _ = x[:n_rows] @ weight, x[:n_rows].T @ gradient[:n_rows]
            if passes_back:
                _ = gradient[:n_rows] @ weight.T

    return epoch


STOCK = {
    LSTMClassifier: ("shuffled packed sequences", PackedLSTM, 2),
    TreeLSTMClassifier: ("node-by-node recursion", RecursiveTreeLSTM, 1),
    CNNClassifier: ("shuffled padded Conv1d", PaddedCNN, 1),
}

with threadpool_limits(1):
    torch.set_num_threads(1)
    print_header("Seconds an epoch", "Size 50", "Size 100")
    for cls in STOCK:
        seconds = best_times({size: our_epoch(cls, size) for size in (50, 100)}, repeats=2)
        print_row(cls.__name__, *(f"{taken:.2f}" for taken in seconds.values()))

    print_header(
        f"Size {SIZE}", "Stock recipe", "Stock, s", "Ours, s", "Speed", "Floor, s", "Ours / floor"
    )
    for cls, (name, encoder, repeats) in STOCK.items():
        recipes = {
            "stock": stock_epoch(encoder),
            "ours": our_epoch(cls, SIZE),
            "floor": products_alone(cls, encoder.n_outputs),
        }
        stock, ours, floor = best_times(recipes, repeats=repeats).values()
        cells = f"{stock:.1f}", f"{ours:.1f}", f"{stock / ours:.1f}×", f"{floor:.1f}"
        print_row(cls.__name__, name, *cells, f"{ours / floor:.2f}")
