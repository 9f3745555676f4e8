"""The parts of a matplotlib plot that charts and scikit-learn's Display classes share."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator

from fourfold.base.types import Array
from fourfold.formulas.thinning import thinned
from fourfold.render.charts.shapes import (
    Axis,
)
from fourfold.render.direction import LEFT_TO_RIGHT, RIGHT_TO_LEFT
from fourfold.render.language import Language

LONGEST_NAME = 24
NAME_HEIGHT = 9
"""In points."""
MARGIN = 0.02
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Keeps "$x^2$" from being typeset."""


class _TicksInView(AutoLocator):
    """matplotlib would also build a tick beyond each end, and ticks are most of a plot's cost."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        return ticks[abs(ticks - (vmin / 2 + vmax / 2)) <= abs(vmax / 2 - vmin / 2) * (1 + 1e-9)]


def new_axes(**figure: Any) -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(**figure)[1]


def draw_line(ax: Axes, x: Array, y: Array, **style: Any) -> Line2D:
    (line,) = ax.plot(*thinned(np.asarray(x), np.asarray(y)), **style)
    line.is_named = style.get("label") not in (None, "", "_nolegend_")  # type: ignore[attr-defined]
    return line


def draw_axes(ax: Axes, x: Axis, y: Axis, reader: Language) -> None:
    for side, axis, limit in ((ax.xaxis, x, ax.set_xlim), (ax.yaxis, y, ax.set_ylim)):
        if axis.ticks:
            side.set_ticks(*zip(*axis.ticks, strict=True))
        elif type(side.get_major_locator()) is AutoLocator:
            side.set_major_locator(_TicksInView())
        margin = MARGIN * (axis.high - axis.low)
        limit(axis.low - margin, axis.high + margin)
        side.set_label_text(said(axis.label, reader, 80), **AS_TYPED)


def draw_legend(ax: Axes, corner: str, reader: Language, **style: Any) -> None:
    """Every labelled line on the axes, with those of earlier plots."""
    lines = [own for own in ax.get_children() if getattr(own, "is_named", False)]
    # matplotlib would skip a name that starts with "_", and knows which other artists belong.
    lines += [own for own in ax.get_legend_handles_labels()[0] if own not in lines]
    if not lines:
        return
    labels = [str(line.get_label()) for line in lines]
    legend = ax.legend(lines, labels, loc=corner, markerfirst=not reader.right_to_left, **style)  # type: ignore[call-overload]
    for text in legend.get_texts():
        text.set(**AS_TYPED)


def draw_cells(ax: Axes, values: Array, **style: Any) -> AxesImage:
    # Colouring the cells and then enlarging them gives the same pixels for less work.
    usual = {"interpolation": "nearest", "interpolation_stage": "rgba"}
    return ax.imshow(values, **{**usual, **style})


def draw_cell_texts(image: AxesImage, texts: Sequence[Sequence[str]], **style: Any) -> Array:
    """Each in black or white, whichever stands out from its cell."""
    shades = image.to_rgba(np.asarray(image.get_array()))
    dark = (shades[..., :3] ** 2.2 @ (0.2126, 0.7152, 0.0722) < 0.18) & (shades[..., 3] > 0)
    drawn = np.full(dark.shape, None, object)
    for (row, column), is_dark in np.ndenumerate(dark):
        if text := texts[row][column]:
            own: dict[str, Any] = {
                "ha": "center",
                "va": "center",
                "color": "white" if is_dark else "black",
            }
            drawn[row, column] = image.axes.text(column, row, text, **own | style, in_layout=False)
    return drawn


def draw_names(side: Any, names: Sequence[str], reader: Language, **style: Any) -> None:
    """Of many names, every few, so that none overlap."""
    crowding = len(names) * NAME_HEIGHT / length_of(side)
    step = 1 if crowding <= 1 else 5 * ceil(crowding / 2)
    shown = [said(name, reader, LONGEST_NAME) for name in names[::step]]
    side.set_ticks(range(0, len(names), step), shown, **AS_TYPED, **style)


def length_of(side: Any) -> float:
    """Of an axis, in points."""
    box = side.axes.get_position(original=True).transformed(side.figure.transSubfigure)
    return (box.width if side.axis_name == "x" else box.height) * 72 / side.figure.dpi


def said(text: str, reader: Language, most: int) -> str:
    shown = reader.say(text, most)
    if shown.isascii():
        return shown
    # matplotlib takes a line's direction from its first letter.
    return (RIGHT_TO_LEFT if reader.right_to_left else LEFT_TO_RIGHT) + shown
