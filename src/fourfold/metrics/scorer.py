"""Many metrics for `cross_validate` and `GridSearchCV`, from one prediction and one count."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import nan
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.types import Array, Label
from fourfold.evaluation.evaluate import evaluate
from fourfold.evaluation.report import Report
from fourfold.formulas.catalogue import Measure, lookup
from fourfold.inputs.settings import read_settings
from fourfold.metrics import areas, precision_recall

_SCIKIT_LEARN_NAMES = {
    "brier_score_loss": "brier",
    "negative_likelihood_ratio": "lr_negative",
    "positive_likelihood_ratio": "lr_positive",
    "roc_auc_ovr_weighted": "roc_auc_weighted",
    "top_k_accuracy": "top_2_accuracy",
}
_SKILL_SCORES = {"d2_brier_score": "brier", "d2_log_loss_score": "log_loss"}
# Averages that a report does not have, each beside a metric that reads the same output.
_SEPARATE: dict[str, tuple[str, Callable[..., Any]]] = {
    "f1_samples": ("f1", partial(precision_recall.f1_score, average="samples")),
    "jaccard_samples": ("jaccard", partial(precision_recall.jaccard_score, average="samples")),
    "precision_samples": (
        "precision",
        partial(precision_recall.precision_score, average="samples"),
    ),
    "recall_samples": ("recall", partial(precision_recall.recall_score, average="samples")),
    "roc_auc_ovo_weighted": (
        "roc_auc_ovo",
        partial(areas.roc_auc_score, multi_class="ovo", average="weighted"),
    ),
}


class _Entry(NamedTuple):
    """One score. It holds only names, so that it pickles."""

    key: str
    metric: str
    sign: int = 1

    @property
    def measure(self) -> Measure:
        return lookup(self.metric)

    def name_for(self, classes: int, multilabel: bool, positive: Label | None) -> str:
        """The report's name for what scikit-learn means by this score in such a task."""
        name = self.measure.name
        if name == "roc_auc_ovo" and classes == 2:
            return "roc_auc"
        many = multilabel or (classes > 2 and positive is None)
        if (name == "average_precision" and many) or (name == "roc_auc" and multilabel):
            return f"{name}_macro"
        return name

    def needs_positive(self) -> bool:
        """Whether it matters which of two classes is the positive one."""
        metric, average = self.measure
        if average or metric.name == "roc_auc":
            return False
        return "multiclass" in metric.per_class and "multiclass" not in metric.overall

    def value(self, report: Report, name: str) -> float:
        value = float(report[name].value)
        if self.key not in _SKILL_SCORES:
            return self.sign * value
        ignorant = report.baseline(name)
        return 1 - value / ignorant if ignorant else nan


class Scorer:
    """What `scorer` returns. Call it with a fitted classifier, its input and the truth."""

    def __init__(self, entries: Sequence[_Entry], positive: Label | None) -> None:
        self._entries, self._positive = entries, positive

    def __repr__(self) -> str:
        positive = "" if self._positive is None else f", positive={self._positive!r}"
        return f"scorer({[entry.key for entry in self._entries]}{positive})"

    def __call__(
        self,
        estimator: Any,
        X: Any,  # noqa: N803 - scikit-learn's name
        y_true: Any,
        sample_weight: Any = None,
    ) -> dict[str, float]:
        multilabel = np.shape(y_true)[1:] > (1,)
        classes = [] if multilabel else np.asarray(estimator.classes_).tolist()
        reads = {entry.measure.metric.reads for entry in self._entries}
        pred = estimator.predict(X) if "predictions" in reads else None
        scores = None
        if reads != {"predictions"}:
            scores = _scores_of(estimator, X, self._wants_probabilities(estimator, classes))
        # scikit-learn pairs weights with rows by position, whatever their pandas index.
        weights = None if sample_weight is None else np.asarray(sample_weight)
        names = {
            entry: entry.name_for(len(classes), multilabel, self._positive)
            for entry in self._entries
            if entry.key not in _SEPARATE
        }
        values = {}
        if names:
            options = {"task": "multilabel"} if multilabel else self._options(classes, scores)
            report = evaluate(
                y_true,
                pred,
                scores=scores,
                weights=weights,
                metrics=list(names.values()),
                confidence=None,
                **options,
            )
            values = {entry.key: entry.value(report, name) for entry, name in names.items()}
        for entry in self._entries:
            if entry.key in _SEPARATE:
                output = pred if entry.measure.metric.reads == "predictions" else scores
                if len(classes) == 2 and scores is not None and output is scores:
                    output = scores[:, 1]
                values[entry.key] = _SEPARATE[entry.key][1](y_true, output, sample_weight=weights)
        return values

    def _wants_probabilities(self, estimator: Any, classes: list[Label]) -> bool:
        """Decision values come first where they will do: probabilities saturate into ties."""
        needed = [
            entry.key for entry in self._entries if entry.measure.metric.reads == "probabilities"
        ]
        if not hasattr(estimator, "predict_proba"):
            if needed:
                raise InputError(f"{needed[0]} needs predict_proba, which {estimator!r} lacks.")
            return False
        return bool(needed) or len(classes) > 2 or not hasattr(estimator, "decision_function")

    def _options(self, classes: list[Label], scores: Array | None) -> dict[str, Any]:
        positive = self._positive
        if len(classes) != 2:
            labels = None if scores is None else classes
            return {"task": "multiclass", "labels": labels, "positive": positive}
        if positive is None and not any(entry.needs_positive() for entry in self._entries):
            positive = classes[1]
        return {"task": "binary", "labels": classes, "positive": positive}


def scorer(metrics: str | Iterable[str], *, positive: Label | None = None) -> Scorer:
    """One scorer for many metrics, to pass as `scoring` to `cross_validate` or `GridSearchCV`.

    >>> scorer(["f1", "roc_auc", "log_loss"])
    scorer(['f1', 'roc_auc', 'neg_log_loss'])

    Args:
        metrics: fourfold's metric names, or scikit-learn's scoring names. A search takes the
            highest score, so a metric where lower is better is negated and named `neg_...`.
        positive: The positive class, for labels that do not name their own.
    """
    settings = read_settings({"metrics": metrics or (), "positive": positive})
    assert settings.metrics is not None
    return Scorer(list(dict.fromkeys(map(_entry, settings.metrics))), settings.positive)


def _entry(name: str) -> _Entry:
    if name in _SEPARATE:
        return _Entry(name, _SEPARATE[name][0])
    if name in _SKILL_SCORES:
        return _Entry(name, _SKILL_SCORES[name])
    bare = name.removeprefix("neg_")
    metric = _SCIKIT_LEARN_NAMES.get(bare, bare)
    if lookup(metric).metric.better == "lower":
        return _Entry(f"neg_{bare}", metric, -1)
    if bare != name:
        raise InputError(f"Lower is not better for {bare}, so ask for it without 'neg_'.")
    return _Entry(name, metric)


def _scores_of(estimator: Any, rows: Any, probabilities: bool) -> Array:
    """A column for each class or label."""
    if not probabilities:
        decisions = np.asarray(estimator.decision_function(rows))
        return np.stack([-decisions, decisions]).T if decisions.ndim == 1 else decisions
    scores = estimator.predict_proba(rows)
    if isinstance(scores, list):  # a two-column matrix for each label
        return np.stack([own[:, 1] for own in scores]).T
    return np.asarray(scores)
