"""Metrics of the 2x2 table. They use only arithmetic, so cells may be any library's arrays.

A division by zero is how a formula says that it has no value.
"""

from functools import partial
from math import inf
from typing import Any

from fourfold.base.phrases import phrase
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Metric, family, metric
from fourfold.summaries.counts import Cells

count = partial(metric, "counts", bounds=(0, inf), is_count=True)
rate = partial(metric, "counts")

NO_POSITIVE = phrase("no row is positive")
NO_NEGATIVE = phrase("no row is negative")
ONE_CLASS = phrase("every row has the same true class")
NOTHING_POSITIVE = phrase("no row is positive or predicted positive")


@count(aliases=("true_positives",))
def tp(c: Cells) -> Any:
    return c.tp


@count(aliases=("false_positives",), better="lower")
def fp(c: Cells) -> Any:
    return c.fp


@count(aliases=("false_negatives",), better="lower")
def fn(c: Cells) -> Any:
    return c.fn


@count(aliases=("true_negatives",))
def tn(c: Cells) -> Any:
    return c.tn


@count(better=None)
def flagged(c: Cells) -> Any:
    return c.flagged


@rate(better=None)
def flag_rate(c: Cells) -> Any:
    return c.flagged / c.total


def largest_share(shares: Array) -> Any:
    return shares.max(axis=-1)


@rate(
    aliases=("acc", "binary_accuracy"),
    overall={"multiclass": "recall_micro", "multilabel": "subset_accuracy"},
    chance=largest_share,
)
def accuracy(c: Cells) -> Any:
    return (c.tp + c.tn) / c.total


@rate(undefined=ONE_CLASS, overall={"multiclass": "recall_macro"})
def balanced_accuracy(c: Cells) -> Any:
    return (recall(c) + specificity(c)) / 2


@rate(aliases=("ppv",), undefined=phrase("no row is predicted positive"), if_never_predicted=0)
def precision(c: Cells) -> Any:
    return c.tp / c.flagged


@rate(aliases=("sensitivity", "tpr", "hit_rate"), undefined=NO_POSITIVE)
def recall(c: Cells) -> Any:
    return c.tp / c.positives


@rate(aliases=("tnr", "selectivity"), undefined=NO_NEGATIVE)
def specificity(c: Cells) -> Any:
    return c.tn / c.negatives


@rate(undefined=phrase("no row is predicted negative"))
def npv(c: Cells) -> Any:
    return c.tn / c.cleared


@rate(aliases=("fall_out", "false_positive_rate"), better="lower", undefined=NO_NEGATIVE)
def fpr(c: Cells) -> Any:
    return c.fp / c.negatives


@rate(aliases=("miss_rate", "false_negative_rate"), better="lower", undefined=NO_POSITIVE)
def fnr(c: Cells) -> Any:
    return c.fn / c.positives


def fbeta(c: Cells, beta: float) -> Any:
    """Recall counts `beta` times as much as precision."""
    return (1 + beta**2) * c.tp / (beta**2 * c.positives + c.flagged)


@rate(aliases=("f1_score", "f_measure", "dice"), undefined=NOTHING_POSITIVE)
def f1(c: Cells) -> Any:
    return fbeta(c, 1)


@family(r"f(?:beta)?_?(\d{1,6}(?:[._]\d{1,6})?)(?:_score)?")
def fbeta_metric(number: str) -> Metric:
    beta = float(number.replace("_", "."))
    return Metric(f"f{beta:g}", partial(fbeta, beta=beta), "counts", undefined=NOTHING_POSITIVE)


@rate(aliases=("iou", "threat_score"), undefined=NOTHING_POSITIVE)
def jaccard(c: Cells) -> Any:
    return c.tp / (c.flagged + c.fn)


@rate(undefined=phrase("no row is positive, or none is predicted positive"), if_never_predicted=0)
def fowlkes_mallows(c: Cells) -> Any:
    return (precision(c) * recall(c)) ** 0.5


@rate(
    aliases=("matthews_corrcoef", "phi"),
    bounds=(-1, 1),
    undefined=phrase("every row has the same true class, or the same prediction"),
    overall={"multiclass": "joint"},
)
def mcc(c: Cells) -> Any:
    spread = c.pool(c.flagged * c.cleared) ** 0.5 * c.pool(c.positives * c.negatives) ** 0.5
    return c.pool(c.tp * c.tn - c.fp * c.fn) / spread


@rate(
    aliases=("cohen_kappa",),
    bounds=(-1, 1),
    undefined=phrase("every row and every prediction is of one class"),
    overall={"multiclass": "joint"},
)
def kappa(c: Cells) -> Any:
    by_chance = c.pool(c.flagged * c.negatives + c.positives * c.cleared)
    return 2 * c.pool(c.tp * c.tn - c.fp * c.fn) / by_chance


@rate(aliases=("informedness", "youden_j"), bounds=(-1, 1), undefined=ONE_CLASS)
def youden(c: Cells) -> Any:
    return recall(c) - fpr(c)


@rate(bounds=(0, inf), undefined=phrase("there is no false positive, or no positive row"))
def lr_positive(c: Cells) -> Any:
    return recall(c) / fpr(c)


@rate(
    bounds=(0, inf),
    better="lower",
    undefined=phrase("there is no true negative, or no positive row"),
)
def lr_negative(c: Cells) -> Any:
    return fnr(c) / specificity(c)


@rate(
    aliases=("hamming", "error_rate"),
    better="lower",
    overall={"multiclass": "fnr_micro", "multilabel": "hamming_loss_micro"},
    chance=lambda shares: 1 - largest_share(shares),
)
def hamming_loss(c: Cells) -> Any:
    return (c.fp + c.fn) / c.total
