"""What `evaluate` returns. It holds summaries, and works each value out when it is first read."""

from dataclasses import asdict, dataclass
from math import isnan, nan
from typing import Any

import numpy as np

from fourfold.base.errors import InputError, listing
from fourfold.base.lazy import lazy
from fourfold.base.types import Array, Label, Task
from fourfold.evaluation.estimate import Estimate
from fourfold.evaluation.findings import Finding, findings_of
from fourfold.formulas.catalogue import Measure, Metric, lookup
from fourfold.formulas.curves import Curve, curve
from fourfold.formulas.plan import Plan, misfit, plan_for, resolved, situation_of
from fourfold.formulas.scorecard import Scorecard
from fourfold.inputs.settings import Settings
from fourfold.summaries.summary import Summary

SCHEMA_VERSION = 1
MAX_MATRIX_CLASSES = 2_000


class MetricError(KeyError, InputError):
    """The report has no such metric."""

    __str__ = InputError.__str__  # a KeyError would put the message in quotes


@dataclass(frozen=True)
class ClassReport:
    """One class, or label, against the rest."""

    support: float
    metrics: dict[str, Estimate]

    def __getitem__(self, name: str) -> Estimate:
        return self.metrics[lookup(name).name]


class Report:
    """Print it, or read a metric by name: `report["recall"].value`."""

    def __init__(self, summary: Summary, settings: Settings) -> None:
        self._summary = summary
        self._settings = settings
        self._card = Scorecard(summary)
        self._estimates: dict[Measure, Estimate] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (self._summary, self._settings)

    @property
    def task(self) -> Task:
        return self._summary.classes.task

    @property
    def rows(self) -> int:
        """The rows that count: not those ignored, nor those of weight 0."""
        return self._summary.rows

    @property
    def labels(self) -> list[Label]:
        return list(self._summary.classes.labels)

    @property
    def positive(self) -> Label | None:
        return self._summary.classes.positive

    @property
    def threshold(self) -> float | dict[Label, float] | None:
        """Where the scores were cut; None if the predictions came some other way."""
        threshold = self._summary.threshold
        if isinstance(threshold, tuple):
            return dict(zip(self.labels, threshold, strict=True))
        return threshold

    @property
    def confusion(self) -> Array | None:
        """Truth on rows, in the order of `labels`; for a multilabel task, (labels, 2, 2).

        None if nothing was counted, or past 2,000 classes: see `confused_pairs`.
        """
        counts = self._summary.counts
        return None if counts is None or counts.size > MAX_MATRIX_CLASSES else counts.matrix()

    def confused_pairs(self, most: int = 10) -> list[tuple[Label, Label, float]]:
        """The commonest mistakes, as (truth, predicted, rows or weight)."""
        counts, labels = self._summary.counts, self._summary.classes.labels
        if counts is None or self.task == "multilabel":
            return []
        truth, predicted = np.divmod(counts.pairs, counts.size)
        wrong = ((truth != predicted) & (counts.mass > 0)).nonzero()[0]
        worst = wrong[np.argsort(-counts.mass[wrong], kind="stable")[:most]]
        return [(labels[truth[at]], labels[predicted[at]], counts.mass[at].item()) for at in worst]

    def __getitem__(self, name: str) -> Estimate:
        return self._estimate(self._measure(name))

    def __contains__(self, name: str) -> bool:
        try:
            return self._is_held(self._measure(name))
        except MetricError:
            return False

    __iter__ = None  # or Python would try report[0], report[1]...

    @lazy
    def metrics(self) -> dict[str, Estimate]:
        return {measure.name: self._estimate(measure) for measure in self._plan.overall}

    @lazy
    def classes(self) -> dict[Label, ClassReport]:
        columns = {metric.name: self._class_estimates(metric) for metric in self._plan.per_class}
        return {
            label: ClassReport(support, {name: column[at] for name, column in columns.items()})
            for at, (label, support) in enumerate(
                zip(self.labels, self._card.support.tolist(), strict=True)
            )
        }

    @lazy
    def findings(self) -> list[Finding]:
        """What misleads here, the gravest first."""
        return findings_of(self._card)

    def baseline(self, name: str) -> float:
        """What a model that knows nothing would score on these rows; NaN if that is unknown."""
        measure = self._measure(name)
        return self._card.chance(measure) if self._is_held(measure) else nan

    def curve(self, name: str, label: Label | None = None) -> Curve:
        """The "roc" or "pr" curve of the positive class, or of `label` against the rest."""
        if self._summary.rankings is None:
            raise InputError("A curve needs scores, and if metrics is set, a ranking metric in it.")
        label = self.positive if label is None else label
        if label not in self.labels:
            raise InputError(f"Choose a label for the curve: one of {listing(self.labels)}.")
        return curve(name, self._card.ranking_of(self.labels.index(label)))  # type: ignore[arg-type]

    def to_dict(self) -> dict[str, Any]:
        """Plain data that is strict JSON: an undefined value is None, with a `reason`."""
        confusion, threshold = self.confusion, self.threshold
        if isinstance(threshold, dict):
            threshold = {str(label): own for label, own in threshold.items()}
        return {
            "schema_version": SCHEMA_VERSION,
            "task": self.task,
            "rows": self.rows,
            "labels": self.labels,
            "positive": self.positive,
            "threshold": threshold,
            "confusion": None if confusion is None else confusion.tolist(),
            "metrics": _as_dicts(self.metrics),
            "classes": {
                str(label): {"support": own.support, "metrics": _as_dicts(own.metrics)}
                for label, own in self.classes.items()
            },
            "findings": [asdict(finding) for finding in self.findings],
            "slices": [],
        }

    def to_frame(self, backend: str = "polars") -> Any:
        """The metrics, one a row, as a "polars", "pandas" or "pyarrow" frame."""
        import narwhals

        columns: dict[str, list[Any]] = {"metric": list(self.metrics)}
        for key in ("value", "low", "high", "se", "method", "reason"):
            columns[key] = [getattr(estimate, key) for estimate in self.metrics.values()]
        return narwhals.from_dict(columns, backend=backend).to_native()  # type: ignore[arg-type]

    def __repr__(self) -> str:
        from fourfold.render.text import report_text

        return report_text(self)

    @lazy
    def _plan(self) -> Plan:
        return plan_for(self._settings.metrics, situation_of(self._summary))

    def _measure(self, name: str) -> Measure:
        try:
            measure = lookup(name)
        except InputError as error:
            raise MetricError(str(error)) from None
        if reason := misfit(measure, situation_of(self._summary)):
            raise MetricError(reason)
        return measure

    def _is_held(self, measure: Measure) -> bool:
        return self._card.holds(resolved(measure, self.task).metric)

    def _estimate(self, measure: Measure) -> Estimate:
        estimate = self._estimates.get(measure)
        if estimate is None:
            if not self._is_held(measure):
                estimate = self._unavailable(measure)
            elif isnan(value := self._card.value(measure)):
                estimate = Estimate(nan, reason=self._why_undefined(measure))
            else:
                whole = measure.average in (None, "micro") and self._is_whole(measure.metric)
                estimate = Estimate(int(value) if whole else value)
            self._estimates[measure] = estimate
        return estimate

    def _class_estimates(self, metric: Metric) -> list[Estimate]:
        if not self._card.holds(metric):
            return [self._unavailable(Measure(metric))] * len(self.labels)
        values = self._card.per_class(metric)
        undefined = Estimate(nan, reason=metric.undefined)
        listed = values.astype(np.int64 if self._is_whole(metric) else np.float64).tolist()
        return [undefined if isnan(value) else Estimate(value) for value in listed]

    def _is_whole(self, metric: Metric) -> bool:
        return metric.is_count and self._card.counts.squares is None

    def _unavailable(self, measure: Measure) -> Estimate:
        reads = measure.metric.reads
        if getattr(self._summary.has, reads):
            raise MetricError(f"{measure.name} was not worked out here: name it in metrics.")
        missing = " and no threshold is set" if reads == "predictions" else ""
        return Estimate(nan, reason=f"the scores are not probabilities{missing}")

    def _why_undefined(self, measure: Measure) -> str:
        metric, average = resolved(measure, self.task)
        if average in (None, "micro"):
            return metric.undefined
        undefined = np.isnan(self._card.per_class(metric)) & (self._card.support > 0)
        if not undefined.any():
            return "no label has a positive row"
        return f"for {self.labels[undefined.argmax()]!r} against the rest, {metric.undefined}"


def _as_dicts(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}
