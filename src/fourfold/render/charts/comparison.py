"""The charts of a comparison: the models' curves overlaid, and their differences."""

from typing import Any

from fourfold.base.errors import InputError, listing
from fourfold.base.phrases import joined, phrase
from fourfold.base.types import Label
from fourfold.evaluation.comparison import Comparison
from fourfold.evaluation.estimate import Estimate, Uncertainty
from fourfold.formulas.catalogue import lookup
from fourfold.render.charts.curves import CURVES, Source, about
from fourfold.render.charts.ranges import ranges, with_level
from fourfold.render.charts.report import check_drawable, chosen_label, lacking
from fourfold.render.charts.shapes import Chart, Lines, Ranges
from fourfold.render.comparison import shown_differences
from fourfold.render.explanations import title_of

KINDS = (*CURVES, "differences")


def comparison_chart(comparison: Comparison, kind: str | None = None, **options: Any) -> Chart:
    kind = kind or ("roc" if can_overlay(comparison, "roc") else "differences")
    if kind not in KINDS:
        raise InputError(
            f"A comparison has no plot {kind!r}. The kinds are {listing(KINDS)}; for the others, "
            "plot one of its models."
        )
    if kind == "differences":
        return _differences(comparison, **options)
    return _overlaid(comparison, kind, **options)


def can_overlay(comparison: Comparison, kind: str) -> bool:
    """Whether every model has this curve, with no label given."""
    reports = list(comparison.models.values())
    is_whole = kind == "calibration" and reports[0].task == "multiclass"
    return (is_whole or reports[0].positive is not None) and not any(
        lacking(report, kind) for report in reports
    )


def _overlaid(comparison: Comparison, kind: str, label: Label | None = None) -> Lines:
    first = comparison.models[comparison.baseline]
    for report in comparison.models.values():
        check_drawable(report, kind)
    label = chosen_label(first, label)
    if kind == "calibration" and first.task != "multilabel":
        label = None
    elif label is None:
        raise InputError(f"Choose a label for the {kind} plot: one of {listing(first.labels)}.")
    chart = CURVES[kind]([Source(name, own, label) for name, own in comparison.models.items()])
    return chart if label in (None, first.positive) else about(chart, str(label))


def _differences(comparison: Comparison, metric: str | None = None) -> Ranges:
    """Two models: a row for each metric. More, or one `metric`: a row for each model."""
    models = list(comparison.verdicts)
    title = phrase("Difference from {baseline}", baseline=comparison.baseline)
    axis = phrase("Model less baseline")
    if len(models) == 1 and metric is None:
        # A loss without an upper bound would squeeze the rest against the zero line.
        shown = shown_differences(comparison, models[0])
        bounded = [own for own in shown if lookup(own.metric).metric.bounds[1] <= 2]
        rows = [(title_of(own.metric), own) for own in bounded or shown]
        title = phrase("{model} against {baseline}", model=models[0], baseline=comparison.baseline)
    else:
        metric = metric or comparison.judged_by
        rows = [(model, comparison.difference(metric, model)) for model in models]
        title = joined([title, title_of(metric)], ": ")
    estimates = [(name, Estimate(own.value, Uncertainty(own.low, own.high))) for name, own in rows]
    axis = with_level(axis, comparison.settings.confidence)
    return ranges(title, axis, estimates, (phrase("No difference"), 0.0))
