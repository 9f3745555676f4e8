"""Log loss and the Brier score, and the share of each that a model explains."""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from fourfold.base.blocks import width_of
from fourfold.base.errors import InputError, RowError, listing
from fourfold.base.types import Array
from fourfold.formulas import rows as formulas
from fourfold.inputs.batch import Batch
from fourfold.inputs.numbers import furthest_from_one
from fourfold.metrics import options, reading
from fourfold.metrics.means import over_rows
from fourfold.metrics.scored import (
    Scored,
    batch_of,
    column_classes,
    read_scored,
)
from fourfold.metrics.undefined import warn, warn_undefined
from fourfold.summaries.counting import class_mass
from fourfold.summaries.sums import Rows

_NOT_GIVEN = "deprecated"

Loss = Callable[[Batch], Array]


def log_loss(
    y_true: Any,
    y_proba: Any = None,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = _NOT_GIVEN,
) -> float:
    """The mean of -ln(the probability given to the true class), or without `normalize` the sum.

    Probabilities are clipped at their dtype's epsilon. `y_pred` is the old name of `y_proba`.
    """
    options.check_flag("normalize", normalize)
    scored = _read(y_true, _renamed(y_proba, y_pred), sample_weight)
    return _mean(_clipped_log_loss(scored), _by_column(scored, labels), normalize)


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean squared error of the probabilities, summed over the classes.

    `scale_by_half` brings its range from [0, 2] to [0, 1]; "auto" does so for two classes.
    """
    if scale_by_half != "auto":
        options.check_flag("scale_by_half, unless 'auto',", scale_by_half)
    batch = _for_brier(_read(y_true, y_proba, sample_weight), pos_label, labels)
    halved = len(batch.classes.labels) == 2 if scale_by_half == "auto" else scale_by_half
    return _mean(_squared_error, batch) / (2 if halved else 1)


def d2_log_loss_score(
    y_true: Any,
    y_proba: Any = None,
    *,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = _NOT_GIVEN,
) -> float:
    """One less the log loss as a share of that of always predicting the classes' shares."""
    scored = _read(y_true, _renamed(y_proba, y_pred), sample_weight)
    if len(scored.scores) < 2:
        return _too_few_rows()
    batch = _by_column(scored, labels)
    return _skill(_mean(_clipped_log_loss(scored), batch), _mean(_log_loss, _ignorant(batch)))


def d2_brier_score(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
) -> float:
    """One less the Brier score as a share of that of always predicting the classes' shares."""
    scored = _read(y_true, y_proba, sample_weight)
    if len(scored.scores) < 2:
        return _too_few_rows()
    batch = _for_brier(scored, pos_label, labels)
    return _skill(_mean(_squared_error, batch), _mean(_squared_error, _ignorant(batch)))


def _renamed(y_proba: Any, y_pred: Any) -> Any:
    if isinstance(y_pred, str) and y_pred == _NOT_GIVEN:
        return y_proba
    if y_proba is not None:
        raise InputError("y_pred is the old name of y_proba: pass only y_proba.")
    warn("y_pred is the old name of y_proba, which scikit-learn 1.11 drops.", FutureWarning)
    return y_pred


def _read(y_true: Any, y_proba: Any, sample_weight: Any) -> Scored:
    scored = read_scored(y_true, y_proba, sample_weight, "y_proba")
    scores = scored.scores
    if not scored.in_unit_range and (outside := (scores < 0) | (scores > 1)).any():
        place = int(outside.argmax())
        found = f"the value {scores.item(place)!r}"
        raise RowError("y_proba", place // width_of(scores), found, "It must be from 0 to 1.")
    if scores.ndim == 2 and furthest_from_one(scores) > _epsilon(scored) ** 0.5:
        warn("Some rows of y_proba do not sum to 1. Are they probabilities?")
    return scored


def _epsilon(scored: Scored) -> float:
    given = scored.given.values.dtype
    return float(np.finfo(given if given == np.float16 else scored.scores.dtype).eps)


def _by_column(scored: Scored, labels: Any) -> Batch:
    """The score columns follow the sorted classes; one column is the greater class's."""
    scores = scored.scores
    if scored.truth.values.ndim == 2:
        marks = reading.indicators_of(scored.truth, "y_true")
        scores = scores if scores.ndim == 2 else np.stack([1 - scores, scores], axis=1)
        if marks.shape != scores.shape:
            raise reading.different_shapes(marks, scored.scores, "y_proba")
        return batch_of(marks, scores, scored.weights)
    truth = reading.labels_of(scored.truth, "y_true")
    classes, positions = column_classes(truth, labels, scored)
    if labels is not None and options.read_list("labels", labels) != classes:
        warn(
            f"The columns of y_proba are read as {listing(classes)}, whatever the order of labels."
        )
    return batch_of(positions if scores.ndim == 2 else positions.view(bool), scores, scored.weights)


def _for_brier(scored: Scored, pos_label: Any, labels: Any) -> Batch:
    if scored.scores.ndim == 2:
        return _by_column(scored, labels)
    truth = reading.labels_of(scored.truth, "y_true")
    classes = reading.classes_of(truth)
    if len(classes) > 2:
        raise InputError(f"y_true holds {listing(classes)}, so y_proba needs a column for each.")
    if pos_label is None:
        is_usual = isinstance(classes[0], str) or classes in ([0], [-1])
        pos_label = reading.usual_positive(classes) if is_usual else classes[-1]
    reading.check_positive(pos_label, classes)
    return batch_of(reading.rows_labelled(truth, pos_label), scored.scores, scored.weights)


def _mean(loss: Loss, batch: Batch, normalize: bool = True) -> float:
    assert batch.scores is not None
    return over_rows(lambda block: loss(batch.take(block)), batch.scores, batch.weights, normalize)


def _log_loss(batch: Batch) -> Array:
    losses = formulas.log_loss(Rows(batch))
    return losses if losses.ndim == 1 else np.einsum("ij,ij->i", losses, batch.truth)


def _clipped_log_loss(scored: Scored) -> Loss:
    epsilon = _epsilon(scored)
    if epsilon <= formulas.EPSILON:
        return _log_loss
    return lambda batch: _log_loss(batch).clip(-np.log1p(-epsilon), -np.log(epsilon))


def _squared_error(batch: Batch) -> Array:
    """Summed over the classes, where the core counts two classes once."""
    errors = formulas.brier(Rows(batch))
    if errors.ndim == 2:
        return np.einsum("ij->i", errors)
    return errors * 2 if len(batch.classes.labels) == 2 else errors


def _ignorant(batch: Batch) -> Batch:
    """The same rows, each with the classes' shares as its probabilities.

    A row a class would do, but then a model that predicts the shares would not score exactly 0.
    """
    truth, weights, size = batch.truth, batch.weights, len(batch.classes.labels)
    assert batch.scores is not None
    shares: Array | float
    if truth.ndim == 2:
        shares = np.average(truth, axis=0, weights=weights)
    elif batch.scores.ndim == 1:
        shares = over_rows(truth.__getitem__, truth, weights)
    else:
        mass = class_mass(truth, size, weights)
        shares = mass / mass.sum()
    return batch._replace(scores=np.broadcast_to(shares, batch.scores.shape))


def _skill(loss: float, ignorant_loss: float) -> float:
    if not ignorant_loss:
        warn_undefined("D² is undefined where every row has the same true class.")
        return -np.inf if loss else nan
    return 1 - loss / ignorant_loss


def _too_few_rows() -> float:
    warn_undefined("D² is undefined for a single row: it is NaN.")
    return nan
