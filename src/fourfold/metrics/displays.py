"""scikit-learn's Display classes. They hold whole curves, and draw as many points as can be seen.

`plot` sets `ax_`, `figure_` and the artists, and returns the display. A constructor's further
keywords are those of `plot`.
"""

# ruff: noqa: N803 - `X` is scikit-learn's name

from typing import Any, Self

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.types import Array
from fourfold.metrics.areas import auc, average_precision_score
from fourfold.metrics.confusion import confusion_matrix
from fourfold.metrics.curves import det_curve, precision_recall_curve, roc_curve
from fourfold.metrics.responses import check_classifier, held_out_scores, positive_scores
from fourfold.metrics.targets import one_label, read_given
from fourfold.metrics.undefined import warn
from fourfold.render import displays
from fourfold.render.displays import Curves, Style

_UNNAMED = "Classifier"


class ConfusionMatrixDisplay:
    """A confusion matrix as a heatmap, with the artists `im_` and `text_`."""

    def __init__(self, confusion_matrix: Any, *, display_labels: Any = None) -> None:
        self.confusion_matrix, self.display_labels = confusion_matrix, display_labels

    def plot(
        self,
        *,
        include_values: bool = True,
        cmap: Any = "viridis",
        xticks_rotation: Any = "horizontal",
        values_format: str | None = None,
        ax: Any = None,
        colorbar: bool = True,
        im_kw: Style | None = None,
        text_kw: Style | None = None,
    ) -> Self:
        """Values are left out, and `text_` is None, where the cells are too small to hold them."""
        matrix = np.asarray(self.confusion_matrix)
        labels = range(len(matrix)) if self.display_labels is None else self.display_labels
        if len(labels) != len(matrix):
            raise InputError(
                f"display_labels needs a name for each class: {len(matrix)}, not {len(labels)}."
            )
        self.ax_, self.figure_ = displays.axes_and_figure(ax)
        style = {"cmap": cmap, **(im_kw or {})}
        self.im_ = displays.matrix(self.ax_, matrix, [*map(str, labels)], xticks_rotation, style)
        self.text_ = displays.values(self.im_, values_format, text_kw) if include_values else None
        if colorbar:
            self.figure_.colorbar(self.im_, ax=self.ax_)
        return self

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any,
        *,
        labels: Any = None,
        sample_weight: Any = None,
        normalize: str | None = None,
        display_labels: Any = None,
        **plotting: Any,
    ) -> Self:
        matrix = confusion_matrix(
            y_true, y_pred, labels=labels, sample_weight=sample_weight, normalize=normalize
        )
        if display_labels is None and labels is None:
            labels = np.array(one_label(read_given(y_true, y_pred, None)).classes)
        shown = labels if display_labels is None else display_labels
        return cls(matrix, display_labels=shown).plot(**plotting)

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, **keywords: Any) -> Self:
        """Keywords are those of `from_predictions`."""
        check_classifier(estimator)
        return cls.from_predictions(y, estimator.predict(X), **keywords)


class _CurveDisplay:
    _DROPS_INTERMEDIATE = True
    _NAME = "name"

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_score: Any = None,
        *,
        sample_weight: Any = None,
        drop_intermediate: bool | None = None,
        pos_label: Any = None,
        name: str | None = None,
        y_pred: Any = "deprecated",
        **plotting: Any,
    ) -> Self:
        """By default, only a precision-recall curve keeps its intermediate points."""
        if y_score is None and not isinstance(y_pred, str):
            warn("Pass y_pred as y_score, as scikit-learn 1.10 requires.", FutureWarning)
            y_score = y_pred
        drop = cls._DROPS_INTERMEDIATE if drop_intermediate is None else drop_intermediate
        fields = cls._measured(y_true, y_score, pos_label, sample_weight, drop)
        # A curve is measured without `pos_label` only where the positive label is 1.
        return cls._plotted(fields, name or _UNNAMED, _or_one(pos_label), plotting)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        response_method: str = "auto",
        pos_label: Any = None,
        name: str | None = None,
        **keywords: Any,
    ) -> Self:
        """Further keywords are those of `from_predictions`."""
        scores, pos_label = positive_scores(estimator, X, response_method, pos_label)
        name = name or type(estimator).__name__
        return cls.from_predictions(y, scores, pos_label=pos_label, name=name, **keywords)

    @classmethod
    def _plotted(cls, fields: Style, name: Any, pos_label: Any, plotting: Style) -> Self:
        display: Any = cls(**fields, **{cls._NAME: name, "pos_label": pos_label})
        return display.plot(**plotting)

    @staticmethod
    def _measured(truth: Any, scores: Any, positive: Any, weights: Any, drop: bool) -> Style:
        """The constructor's arguments for these rows."""
        raise NotImplementedError


class _FoldsDisplay(_CurveDisplay):
    @classmethod
    def from_cv_results(
        cls,
        cv_results: dict[str, Any],
        X: Any,
        y: Any,
        *,
        sample_weight: Any = None,
        drop_intermediate: bool = True,
        response_method: str = "auto",
        pos_label: Any = None,
        name: Any = None,
        chance_level_kwargs: Style | None = None,
        **plotting: Any,
    ) -> Self:
        """A curve for each fold of `cross_validate(return_estimator=True, return_indices=True)`."""
        folds = held_out_scores(cv_results, X, y, sample_weight, response_method, pos_label)
        measured = [cls._measured(*fold, drop_intermediate) for fold in folds]
        fields = {key: [own[key] for own in measured] for key in measured[0]}
        plotting["chance_level_kw"] = chance_level_kwargs
        return cls._plotted(fields, name, folds[0].positive, plotting)


class RocCurveDisplay(_FoldsDisplay):
    """One ROC curve, or a list of them, with the artists `line_` and `chance_level_`."""

    def __init__(
        self, *, fpr: Any, tpr: Any, roc_auc: Any = None, name: Any = None, pos_label: Any = None
    ) -> None:
        self.fpr, self.tpr, self.roc_auc = fpr, tpr, roc_auc
        self.name, self.pos_label = name, pos_label

    def plot(
        self,
        ax: Any = None,
        *,
        name: Any = None,
        curve_kwargs: Style | list[Style] | None = None,
        plot_chance_level: bool = False,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        name = self.name if name is None else name
        curves = Curves.of(self.fpr, self.tpr, self.roc_auc, name, curve_kwargs)
        self.ax_, self.figure_ = displays.axes_and_figure(ax)
        self.line_ = curves.draw(self.ax_, "AUC")
        self.chance_level_ = (
            displays.diagonal(self.ax_, chance_level_kw) if plot_chance_level else None
        )
        displays.frame(self.ax_, "fpr", "recall", self.pos_label, "lower right", despine)
        return self

    @staticmethod
    def _measured(truth: Any, scores: Any, positive: Any, weights: Any, drop: bool) -> Style:
        fpr, tpr, _ = roc_curve(
            truth, scores, pos_label=positive, sample_weight=weights, drop_intermediate=drop
        )
        return {"fpr": fpr, "tpr": tpr, "roc_auc": _area(fpr, tpr)}


class PrecisionRecallDisplay(_FoldsDisplay):
    """One precision-recall curve, or a list of them, with `line_` and `chance_level_`."""

    _DROPS_INTERMEDIATE = False

    def __init__(
        self,
        precision: Any,
        recall: Any,
        *,
        average_precision: Any = None,
        name: Any = None,
        pos_label: Any = None,
        prevalence_pos_label: Any = None,
        estimator_name: Any = "deprecated",
    ) -> None:
        if estimator_name != "deprecated":
            warn("Pass estimator_name as name, as scikit-learn 1.10 requires.", FutureWarning)
            name = estimator_name
        self.precision, self.recall, self.average_precision = precision, recall, average_precision
        self.name, self.pos_label, self.prevalence_pos_label = name, pos_label, prevalence_pos_label

    def plot(
        self,
        ax: Any = None,
        *,
        name: Any = None,
        curve_kwargs: Style | list[Style] | None = None,
        plot_chance_level: bool = False,
        chance_level_kw: Style | None = None,
        despine: bool = False,
        **kwargs: Any,
    ) -> Self:
        if plot_chance_level and self.prevalence_pos_label is None:
            raise InputError(
                "The chance level is the share of positives: set prevalence_pos_label."
            )
        if kwargs:
            warn("Pass styles in curve_kwargs, as scikit-learn 1.11 requires.", FutureWarning)
        name, styles = self.name if name is None else name, curve_kwargs or kwargs
        curves = Curves.of(self.recall, self.precision, self.average_precision, name, styles)
        self.ax_, self.figure_ = displays.axes_and_figure(ax)
        self.line_ = curves.draw(self.ax_, "AP", drawstyle="steps-post")
        self.chance_level_ = (
            displays.base_rates(self.ax_, self.prevalence_pos_label, chance_level_kw)
            if plot_chance_level
            else None
        )
        displays.frame(self.ax_, "recall", "precision", self.pos_label, "lower left", despine)
        return self

    @staticmethod
    def _measured(truth: Any, scores: Any, positive: Any, weights: Any, drop: bool) -> Style:
        precision, recall, _ = precision_recall_curve(
            truth, scores, pos_label=positive, sample_weight=weights, drop_intermediate=drop
        )
        return {
            "precision": precision,
            "recall": recall,
            "average_precision": average_precision_score(
                truth, scores, pos_label=_or_one(positive), sample_weight=weights
            ),
            "prevalence_pos_label": float(precision[0]),  # where every row is flagged
        }


class DetCurveDisplay(_CurveDisplay):
    """Misses against false alarms on a normal scale, with the artist `line_`."""

    _NAME = "estimator_name"

    def __init__(
        self, *, fpr: Any, fnr: Any, estimator_name: Any = None, pos_label: Any = None
    ) -> None:
        self.fpr, self.fnr, self.estimator_name, self.pos_label = (
            fpr,
            fnr,
            estimator_name,
            pos_label,
        )

    def plot(self, ax: Any = None, *, name: Any = None, **kwargs: Any) -> Self:
        self.ax_, self.figure_ = displays.axes_and_figure(ax)
        name = self.estimator_name if name is None else name
        self.line_ = displays.det(self.ax_, self.fpr, self.fnr, name, self.pos_label, kwargs)
        return self

    @staticmethod
    def _measured(truth: Any, scores: Any, positive: Any, weights: Any, drop: bool) -> Style:
        fpr, fnr, _ = det_curve(truth, scores, positive, weights, drop)
        return {"fpr": fpr, "fnr": fnr}


def _or_one(pos_label: Any) -> Any:
    return 1 if pos_label is None else pos_label


def _area(x: Array, y: Array) -> float:
    """NaN for rows of one class, which have no curve."""
    return auc(x, y) if np.isfinite([x[-1], y[-1]]).all() else float("nan")
