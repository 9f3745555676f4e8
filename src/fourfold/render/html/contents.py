"""What goes on the page of each kind of result."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any, NamedTuple

from fourfold.base.phrases import joined, phrase
from fourfold.evaluation.choice import COST, Choice
from fourfold.evaluation.comparison import Comparison
from fourfold.evaluation.report import Report
from fourfold.render import choice as choices
from fourfold.render import comparison as comparisons
from fourfold.render import report as reports
from fourfold.render.charts.comparison import can_overlay
from fourfold.render.charts.report import lacking
from fourfold.render.charts.shapes import Chart
from fourfold.render.document import Block, Document, Heading, Paragraph
from fourfold.render.html.panel import Panel, panel_of
from fourfold.render.plots import chart_of
from fourfold.render.verdict import comparison_headline, outcome, verdict

MOST_CLASSES_LISTED = 300

_CAPTIONS = {
    "confusion": phrase("The stronger its colour, the more of its true class a cell holds."),
    "roc": phrase("The nearer the top left corner, the better the scores tell the classes apart."),
    "pr": phrase("What finding more costs in precision. The top right corner is best."),
    "threshold": phrase("A higher threshold flags fewer rows, and so misses more."),
    "scores": phrase("The less the classes overlap, the fewer mistakes a threshold has to make."),
    "calibration": phrase("Below the diagonal, the model promises more than happens."),
    "lift": phrase("How much richer in positives the flagged rows are than all rows."),
    "slices": phrase("A long bar means few rows, and so an uncertain value."),
    "classes": phrase("A long bar means few rows, and so an uncertain value."),
    "differences": phrase("Where a bar crosses zero, the difference may be luck."),
}


class Figure(NamedTuple):
    kind: str
    chart: Chart
    caption: str


class Contents(NamedTuple):
    title: str
    verdict: Sequence[str]
    """A headline, then paragraphs."""
    facts: str
    findings: Sequence[tuple[str, str]]
    """Each one's code and message."""
    panel: Panel | None
    figures: Sequence[Figure]
    details: Sequence[Block | Figure]


@singledispatch
def contents_of(result: Any) -> Contents:
    raise TypeError(f"{type(result).__name__} is not a result.")


@contents_of.register
def _report(report: Report) -> Contents:
    panel = panel_of(report, tuple(report.metrics) if report.settings.metrics else ())
    kinds = ["confusion", "classes", "roc", "pr", "calibration"]
    if panel:
        kinds = ["roc", "pr", "threshold", "scores", "calibration", "lift"]
    _, *metrics = reports.metrics_section(report)
    heading = phrase("Metrics")
    if isinstance(report.threshold, float):
        heading = phrase("Metrics at the threshold {threshold}", threshold=report.threshold)
    slices = reports.slices_section(report)
    details = [
        # The slider's matrix is not that of predictions that were given.
        *(reports.confusion_section(report) if panel and panel.remark else []),
        Heading(heading),
        *metrics,
        *reports.pairs_section(report, 10),
        *reports.classes_section(report, MOST_CLASSES_LISTED),
        *slices[:1],
        *(_figures(report, ["slices"]) if slices else []),
        *slices[1:],
    ]
    figures = _figures(report, [kind for kind in kinds if not lacking(report, kind)])
    title, facts = phrase("Classifier report"), reports.opening(report)
    return Contents(title, verdict(report), facts, report.findings, panel, figures, details)


@contents_of.register
def _choice(choice: Choice) -> Contents:
    report, (headline, *others) = choice.report, choices.headline(choice)
    panel = panel_of(report, () if choice.objective == COST else (choice.objective,))
    details: Document = [
        Heading(phrase("Metrics at the threshold {threshold}", threshold=choice.threshold)),
        choices.metrics_table(choice),
        *map(Paragraph, choices.caveats(choice)),
    ]
    return Contents(
        phrase("Choice of a threshold"),
        [headline, joined(others), outcome(report)],
        reports.opening(report),
        report.findings,
        panel,
        _figures(choice, ["threshold", "pr", "roc"]),
        details,
    )


@contents_of.register
def _comparison(comparison: Comparison) -> Contents:
    findings = [
        (code, joined([name, message], ": "))
        for name, report in comparison.models.items()
        for code, message in report.findings
    ]
    curves = [kind for kind in ("roc", "pr", "calibration") if can_overlay(comparison, kind)]
    return Contents(
        phrase("Comparison of models"),
        [comparison_headline(comparison), *comparisons.verdicts(comparison)],
        comparisons.opening(comparison),
        findings,
        None,
        _figures(comparison, ["differences", *curves]),
        comparisons.differences_section(comparison),
    )


def _figures(result: Any, kinds: Sequence[str]) -> list[Figure]:
    return [Figure(kind, chart_of(result, kind), _CAPTIONS[kind]) for kind in kinds]
