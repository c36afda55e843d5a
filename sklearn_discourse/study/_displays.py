"""The plots of a comparison, as displays in scikit-learn's manner."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import pandas as pd
from matplotlib import font_manager, pyplot, rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.metrics import ConfusionMatrixDisplay

from sklearn_discourse.utils.checks import check_choice

_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "SimHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
)
REPORT_FIGURE = "sklearn-discourse report"

_POOLINGS = ["max", "mean", "sum", "last"]
_AXIS_LABELS = {"pooling": "Pooling", "layers": "Hidden layers", "size": "Vector size"}


@dataclass(frozen=True)
class _Figure:
    title: str
    x: str
    lines: str
    fixed: dict[str, list[Any]]


_TABLE_3: dict[str, list[Any]] = {"loss": ["cross_entropy"], "sweep": [False]}
FIGURES = {
    2: _Figure(
        "Pooling (size 100, one hidden layer)",
        "pooling",
        "architecture",
        _TABLE_3 | {"size": [100], "layers": [1]},
    ),
    3: _Figure(
        "Depth (feedforward, sum pooling)",
        "layers",
        "size",
        _TABLE_3 | {"architecture": ["feedforward"], "pooling": ["sum"]},
    ),
    4: _Figure(
        "Feedforward and LSTM (sum pooling, one hidden layer)",
        "size",
        "architecture",
        _TABLE_3 | {"architecture": ["feedforward", "lstm"], "pooling": ["sum"], "layers": [1]},
    ),
    5: _Figure("Vector type (feedforward)", "size", "vectors", {"sweep": [True]}),
}


class Display:
    """Data that can draw itself, again and on any axes.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    """

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        self.ax_ = _prepare(ax, self._size())
        self.figure_ = self.ax_.figure
        self._draw(self.ax_)
        self.ax_.spines[["top", "right"]].set_visible(False)
        self.ax_.set_axisbelow(True)
        _keep_labels_literal(self.ax_)
        return self

    def _size(self) -> tuple[float, float]:
        return 6.4, 4

    def _draw(self, ax: Axes) -> None:
        raise NotImplementedError


@dataclass
class AccuracyDisplay(Display):
    """Each system's accuracy and interval, from lines of a comparison's table."""

    table: pd.DataFrame

    def _size(self) -> tuple[float, float]:
        return 6.4, 1.2 + 0.28 * len(self.table)

    def _draw(self, ax: Axes) -> None:
        places = range(len(self.table))
        ax.hlines(places, self.table["ci_low"], self.table["ci_high"], color="C0", alpha=0.5)
        ax.plot(self.table["accuracy"], places, "o", color="C0")
        ax.set_yticks(places, self.table.index)
        ax.set(xlabel="Accuracy, with its 95% interval", ylim=(len(places) - 0.5, -0.5))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.locator_params(axis="x", nbins=5)  # Long names leave the axis little room.
        ax.grid(axis="x", alpha=0.3)


@dataclass
class FacetDisplay(Display):
    """Accuracy along one facet (the index of `accuracy`), for each value of another (columns)."""

    accuracy: pd.DataFrame
    title: str

    @classmethod
    def of_figure(cls, table: pd.DataFrame, number: int) -> Self:
        """Pick the cells of one of the paper's figures from a comparison's table."""
        check_choice(number, "number", FIGURES)
        figure, cells = FIGURES[number], figure_cells(table, number)
        if cells.empty:
            raise ValueError(
                f"Figure {number} needs the models of paper_grid({5 if number == 5 else 3}), and "
                "too few of them were run in this comparison."
            )
        accuracy = cells.pivot_table("accuracy", index=figure.x, columns=figure.lines)
        if figure.x == "pooling":
            accuracy = accuracy.loc[[name for name in _POOLINGS if name in accuracy.index]]
        return cls(accuracy, figure.title)

    def _draw(self, ax: Axes) -> None:
        x = self.accuracy.index
        is_numeric = pd.api.types.is_numeric_dtype(x)
        for number, (name, line) in enumerate(self.accuracy.items()):
            # Categories have no order for a line to follow, so their marks stand side by side.
            shift = 0.12 * (number - (self.accuracy.shape[1] - 1) / 2)
            places = list(x) if is_numeric else [place + shift for place in range(len(x))]
            label = f"size {name}" if self.accuracy.columns.name == "size" else name
            ax.plot(places, line, marker="osD^v"[number % 5], ls="-" * is_numeric, label=label)
        ax.set_xticks(list(x) if is_numeric else range(len(x)), list(map(str, x)))
        ax.set(xlabel=_AXIS_LABELS[x.name], ylabel="Accuracy", title=self.title)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.grid(axis="y", alpha=0.3)
        ax.legend()


@dataclass
class LearningCurvesDisplay(Display):
    """Losses by epoch, from the ``history_`` of one or more fits."""

    histories: list[list[dict[str, float]]]
    title: str

    def _draw(self, ax: Axes) -> None:
        alpha = 1 if len(self.histories) == 1 else 0.6
        for color, (name, label) in enumerate(
            {"train_loss": "training", "dev_loss": "dev"}.items()
        ):
            curves = [pd.DataFrame(history) for history in self.histories]
            for number, curve in enumerate(curve for curve in curves if name in curve):
                legend = None if number else label
                ax.plot(curve["epoch"], curve[name], f"C{color}.-", alpha=alpha, label=legend)
        ax.set(xlabel="Epoch", ylabel="Loss", title=self.title)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.grid(alpha=0.3)
        ax.legend()


def figure_cells(table: pd.DataFrame, number: int) -> pd.DataFrame:
    """Return the lines of the table that a figure shows; none if they would make no curve."""
    figure = FIGURES[number]
    if figure.x not in table:
        return table[:0]
    cells = table.dropna(subset="accuracy")
    for facet, values in figure.fixed.items():
        cells = cells[cells[facet].isin(values)]
    return cells if cells[figure.x].nunique() > 1 else cells[:0]


def plot_confusions(predictions: pd.DataFrame, ax: Axes | None) -> ConfusionMatrixDisplay:
    """Draw the confusion matrix of one system's lines of a comparison's predictions."""
    senses = sorted({*predictions["sense"], *predictions["predicted"]})
    side = 1.6 + 0.38 * len(senses) + 0.06 * max(map(len, senses))
    ax = _prepare(ax, (side, side))
    display = ConfusionMatrixDisplay.from_predictions(
        predictions["sense"],
        predictions["predicted"],
        labels=senses,
        values_format="d",
        text_kw={"fontsize": 8},
        cmap="Blues",
        colorbar=False,
        ax=ax,
    )
    ax.set_xticks(range(len(senses)), senses, rotation=45, ha="right", rotation_mode="anchor")
    ax.set(xlabel="Predicted sense", ylabel="Gold sense", title=predictions["system"].iloc[0])
    _keep_labels_literal(ax)
    return display


def _prepare(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """Return the axes to draw on. A figure made for the report takes the size that suits it."""
    if ax is None:
        return pyplot.subplots(figsize=size, layout="constrained")[1]
    if ax.figure.get_label() == REPORT_FIGURE:
        ax.figure.figure.set_size_inches(size)
    return ax


def _keep_labels_literal(ax: Axes) -> None:
    """Names are the user's: a dollar sign starts no formula, and Chinese needs a second font."""
    for text in (ax.title, *ax.get_xticklabels(), *ax.get_yticklabels()):
        text.set(parse_math=False, fontfamily=[*rcParams["font.family"], *_chinese_fonts()])


@cache
def _chinese_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _CHINESE_FONTS if name in installed][:1]
