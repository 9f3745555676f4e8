"""Any result as a plot."""

from functools import singledispatch
from typing import TYPE_CHECKING, Any

from fourfold.evaluation.choice import Choice
from fourfold.evaluation.comparison import Comparison
from fourfold.evaluation.report import Report
from fourfold.render.charts.choice import choice_chart
from fourfold.render.charts.comparison import comparison_chart
from fourfold.render.charts.report import report_chart
from fourfold.render.charts.shapes import Chart
from fourfold.render.language import language

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@singledispatch
def chart_of(result: Any, kind: str | None = None, **options: Any) -> Chart:
    raise TypeError(f"{type(result).__name__} is not a result.")


chart_of.register(Report, report_chart)
chart_of.register(Choice, choice_chart)
chart_of.register(Comparison, comparison_chart)


def plot(result: Any, kind: str | None, ax: "Axes | None", lang: str, **options: Any) -> "Axes":
    from fourfold.render.drawing import draw  # a page is drawn without matplotlib

    return draw(chart_of(result, kind, **options), ax, language(lang))
