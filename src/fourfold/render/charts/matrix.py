"""The confusion matrix as a heatmap. Shades are shares, so that a rare class shows too."""

import numpy as np

from fourfold.base.errors import InputError, listing
from fourfold.base.phrases import joined, phrase
from fourfold.base.types import Array
from fourfold.evaluation.report import Report
from fourfold.formulas.catalogue import lookup
from fourfold.render.charts.shapes import Heatmap
from fourfold.render.document import amount, percent
from fourfold.render.weakest import of_the_weakest, weakest_first

MOST_CLASSES = 20
MOST_ANNOTATED = 30
"""Past this many classes, a number no longer fits its cell."""

_SHARE_OF = {
    "true": phrase("Share of the true class"),
    "pred": phrase("Share of the predicted class"),
    "all": phrase("Share of all rows"),
}
_TITLE = phrase("Confusion matrix")


def confusion(
    report: Report, normalize: str | bool | None = None, most: int | None = None
) -> Heatmap:
    share_of = "true" if normalize in (None, False, True) else str(normalize)
    if share_of not in _SHARE_OF:
        raise InputError(f"normalize must be one of {listing(_SHARE_OF)}, not {normalize!r}.")
    if report.task == "multilabel":
        return _by_label(report, share_of, bool(normalize), most or MOST_CLASSES)
    matrix, labels = report.views.matrix(most or MOST_CLASSES), report.labels
    names, shares = [str(labels[at]) for at in matrix.positions], matrix.shares(share_of)
    title = _TITLE
    if len(names) < len(labels):
        part = phrase(
            "the {shown} most confused of {count:,} classes", shown=len(names), count=len(labels)
        )
        title = joined([title, part], ": ")
    texts = _texts(matrix.mass, shares if normalize else None, blank_zeros=len(names) > 5)
    truth, predicted = phrase("True class"), phrase("Predicted class")
    return Heatmap(title, names, names, truth, predicted, shares, _SHARE_OF[share_of], texts)


def _by_label(report: Report, share_of: str, normalize: bool, most: int) -> Heatmap:
    """A row for each label, with its four cells."""
    labels = report.labels
    chosen = list(range(len(labels)))
    if len(labels) > most:
        chosen = weakest_first("f1", report.views.values(lookup("f1").metric))[:most]
    mass, shares = (own[chosen] for own in report.views.label_cells(share_of))
    return Heatmap(
        of_the_weakest(_TITLE, most, len(labels)),
        [str(labels[at]) for at in chosen],
        [phrase("found"), phrase("missed"), phrase("false alarm"), phrase("left alone")],
        phrase("Label"),
        phrase("Outcome"),
        shares,
        _SHARE_OF[share_of],
        _texts(mass, shares if normalize else None, blank_zeros=False),
    )


def _texts(mass: Array, shares: Array | None, blank_zeros: bool) -> list[list[str]] | None:
    if len(mass) > MOST_ANNOTATED:
        return None
    texts = np.frompyfunc(amount if shares is None else percent, 1, 1)(
        mass if shares is None else np.nan_to_num(shares)
    )
    return np.where(blank_zeros & (mass == 0), "", texts).tolist()
