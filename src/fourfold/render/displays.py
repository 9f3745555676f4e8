"""Draws for scikit-learn's Display classes, whose callers may restyle every artist."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.text import Text

from fourfold.base.errors import InputError
from fourfold.base.phrases import phrase
from fourfold.base.types import Array
from fourfold.formulas.thinning import thinned
from fourfold.render import artists
from fourfold.render.charts.legends import CHANCE, base_rate, det_axis, probit, with_value
from fourfold.render.charts.shapes import COLOURS, GREY, Axis
from fourfold.render.explanations import title_of
from fourfold.render.language import Language

Style: TypeAlias = dict[str, Any]

SMALLEST_CELL = 7
"""In points: a smaller one holds no number that can be read."""

_ENGLISH = Language()
_REFERENCE = {"color": GREY, "linestyle": "--", "linewidth": 1}
_FOLD = {"color": COLOURS[0], "alpha": 0.5}


class Curves(NamedTuple):
    """One curve or several, each with its area, name and style."""

    points: list[tuple[Any, Any]]
    areas: list[Any]
    names: list[Any]
    styles: list[Style]
    as_one: bool
    """Several curves of one style share an entry in the legend."""

    @classmethod
    def of(cls, x: Any, y: Any, areas: Any, names: Any, styles: Any) -> "Curves":
        several = isinstance(x, list) and np.ndim(x[0]) > 0
        x, y = (x, y) if several else ([x], [y])
        as_one = len(x) > 1 and not isinstance(styles, list)
        if as_one and isinstance(names, list) and len(names) > 1:
            raise InputError("Curves with names of their own need a list of curve_kwargs too.")
        columns = [own if isinstance(own, list) else [own] for own in (areas, names, styles or {})]
        if len(y) != len(x) or any(len(own) not in (1, len(x)) for own in columns):
            raise InputError(f"Each list needs as many entries as there are curves: {len(x)}.")
        areas, names, styles = (own * (len(x) // len(own)) for own in columns)
        return cls(list(zip(x, y, strict=True)), areas, names, styles, as_one)

    def draw(self, ax: Axes, short: str, **usual: Any) -> Line2D | list[Line2D]:
        if self.as_one:
            labels = [_label(self.names[0], short, self.areas), *[""] * len(self.points)]
        else:
            labels = [
                _label(name, short, [own]) for name, own in zip(self.names, self.areas, strict=True)
            ]
        usual |= _FOLD if self.as_one else {}
        lines = [
            _line(ax, *points, usual | {"label": label}, style)
            for points, label, style in zip(self.points, labels, self.styles, strict=False)
        ]
        return lines if len(lines) > 1 else lines[0]


def axes_and_figure(ax: Axes | None) -> tuple[Axes, Any]:
    ax = artists.new_axes() if ax is None else ax
    return ax, ax.figure


def frame(ax: Axes, x: str, y: str, positive: Any, corner: str, despine: bool) -> None:
    """`x` and `y` name the metrics on the axes."""
    artists.draw_axes(ax, Axis(_title(x, positive)), Axis(_title(y, positive)), _ENGLISH)
    ax.set_aspect("equal")
    if despine:
        ax.spines[["top", "right"]].set_visible(False)
    artists.draw_legend(ax, corner, _ENGLISH)


def diagonal(ax: Axes, style: Style | None) -> Line2D:
    label = with_value(CHANCE, "AUC", "0.5")
    return _line(ax, (0, 1), (0, 1), _REFERENCE | {"label": label}, style)


def base_rates(ax: Axes, shares: Any, style: Style | None) -> Line2D | list[Line2D]:
    listed = np.atleast_1d(shares).tolist()
    labels = [base_rate(_summed_up(listed)), *[""] * len(listed)]
    lines = [
        _line(ax, (0, 1), (share, share), _REFERENCE | {"label": label}, style)
        for share, label in zip(listed, labels, strict=False)
    ]
    return lines if len(lines) > 1 else lines[0]


def det(ax: Axes, fpr: Any, fnr: Any, name: Any, positive: Any, style: Style) -> Line2D:
    x, y = map(probit, thinned(np.asarray(fpr), np.asarray(fnr)))
    line = _line(ax, x, y, {"label": _label(name, "", [None])}, style)
    axes = (det_axis(_title(metric, positive)) for metric in ("fpr", "fnr"))
    artists.draw_axes(ax, next(axes), next(axes), _ENGLISH)
    artists.draw_legend(ax, "upper right", _ENGLISH)
    return line


def matrix(ax: Axes, cells: Array, names: Sequence[str], rotation: Any, style: Style) -> AxesImage:
    image = artists.draw_cells(ax, cells, **style)
    size = {"fontsize": "x-small"} if artists.length_of(ax.yaxis) < 16 * len(names) else {}
    artists.draw_names(ax.xaxis, names, _ENGLISH, rotation=rotation, **size)
    artists.draw_names(ax.yaxis, names, _ENGLISH, **size)
    ax.set(xlabel=phrase("Predicted class"), ylabel=phrase("True class"))
    return image


def values(image: AxesImage, spec: str | None, style: Style | None) -> Array | None:
    cells = np.asarray(image.get_array())
    room = min(map(artists.length_of, (image.axes.xaxis, image.axes.yaxis))) / len(cells)
    if room < SMALLEST_CELL:
        return None
    texts = [[_value(own, spec) for own in row] for row in cells.tolist()]
    fitting = 1.5 * room / max(len(text) for row in texts for text in row)
    usual = {"fontsize": fitting} if fitting < 10 else {}
    return artists.draw_cell_texts(image, texts, **usual | normalize_kwargs(style or {}, Text))


def _value(value: float, spec: str | None) -> str:
    return format(value, spec or (".0f" if abs(value) >= 100 or value % 1 == 0 else ".2g"))


def _line(ax: Axes, x: Any, y: Any, usual: Style, style: Style | None) -> Line2D:
    return artists.draw_line(ax, x, y, **usual | normalize_kwargs(style or {}, Line2D))


def _label(name: Any, short: str, areas: list[Any]) -> str:
    name = "" if name is None else str(name)
    return artists.said(
        name if areas[0] is None else with_value(name, short, _summed_up(areas)), _ENGLISH, 200
    )


def _summed_up(values: list[float]) -> str:
    spread = f" +/- {np.std(values):.2f}" if len(values) > 1 else ""
    return f"{np.mean(values):.2f}{spread}"


def _title(metric: str, positive: Any) -> str:
    if positive is None:
        return title_of(metric)
    return phrase("{title}, for the class {label}", title=title_of(metric), label=str(positive))
