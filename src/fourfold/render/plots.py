"""The chart of any result."""

from typing import Any

from fourfold.evaluation.choice import Choice
from fourfold.evaluation.comparison import Comparison
from fourfold.render.charts.choice import choice_chart
from fourfold.render.charts.comparison import comparison_chart
from fourfold.render.charts.report import report_chart
from fourfold.render.charts.shapes import Chart


def chart_of(result: Any, kind: str | None = None, **options: Any) -> Chart:
    match result:
        case Choice():
            return choice_chart(result, kind, **options)
        case Comparison():
            return comparison_chart(result, kind, **options)
    return report_chart(result, kind, **options)
