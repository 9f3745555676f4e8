"""Warnings that a number misleads. Each has a stable code, its evidence and a remedy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fourfold.base.errors import listing
from fourfold.base.types import Array, Label
from fourfold.formulas.catalogue import lookup
from fourfold.formulas.scorecard import Scorecard, quietly

HIGH_ACCURACY = 0.8
MUCH_MISSED = 1 / 3
RARE = 0.4
"""Of an even share: under 20% of the rows for two classes, under 4% for ten."""
Z_95 = 1.96


@dataclass(frozen=True)
class Finding:
    code: str
    message: str


_CHECKS: dict[str, Callable[[Scorecard], str | None]] = {}


def _check(find: Callable[[Scorecard], str | None]) -> None:
    _CHECKS[find.__name__.replace("_", "-")] = find


@quietly
def findings_of(card: Scorecard) -> list[Finding]:
    return [Finding(code, message) for code, find in _CHECKS.items() if (message := find(card))]


@_check
def auc_below_chance(card: Scorecard) -> str | None:
    if card.summary.rankings is None:
        return None
    if card.task == "binary":
        auc = card.value(lookup("roc_auc"))
        if not auc < 0.5:
            return None
        by_luck = auc + Z_95 * _auc_noise(card)[1] > 0.5
        return (
            f"ROC AUC is {auc:.3f}, below the 0.5 of a coin toss, which usually means a set-up "
            f"error. Check that a high score stands for {card.summary.classes.positive!r} and "
            "that the rows line up."
            + (" With these rows it could also be a model with no skill." if by_luck else "")
        )
    aucs = card.per_class(lookup("roc_auc").metric)
    # Among many classes, one may fall below 0.5 by luck.
    beyond_luck = aucs + np.sqrt(2 * np.log(20 * len(aucs))) * _auc_noise(card) < 0.5
    reversed_ = aucs < 0.5 if card.value(lookup("roc_auc_macro")) < 0.5 else beyond_luck
    if not reversed_.any():
        return None
    return (
        f"ROC AUC is below the 0.5 of a coin toss for {listing(_labels(card, reversed_), 5)} "
        f"(as low as {aucs[reversed_].min():.3f}), which usually means a set-up error. Check that "
        "the score columns are in the order of the labels and that the rows line up."
    )


@_check
def accuracy_misleads(card: Scorecard) -> str | None:
    if card.summary.counts is None:
        return None
    labels, cells = card.summary.classes.labels, card.cells
    advice = "Judge it by recall and precision, balanced accuracy or MCC."
    if card.task == "multilabel":
        accuracies = card.per_class(lookup("accuracy").metric)
        idle = (cells.positives > 0) & (
            cells.tp + cells.tn <= np.maximum(cells.positives, cells.negatives)
        )
        if idle.any():
            return (
                f"For {listing(_labels(card, idle), 5)}, accuracy is no better than always giving "
                f"the commoner answer. {advice}"
            )
    else:
        accuracies = np.full(len(labels), card.value(lookup("accuracy")))
        commonest = cells.positives.argmax()
        if cells.tp.sum() <= cells.positives[commonest] * (1 + 1e-12):
            accuracy, share = _apart(accuracies[0], card.chance(lookup("accuracy")))
            return (
                f"Accuracy is {accuracy}, no better than the {share} of always naming "
                f"{labels[commonest]!r}. {advice}"
            )
    shares, missed = cells.positives / cells.total, cells.fn / cells.positives
    rare = shares < RARE / (2 if card.task == "multilabel" else np.count_nonzero(shares))
    # The class must do worse than the whole by more than its few rows could explain.
    noise = np.sqrt(accuracies * (1 - accuracies) / _effective_rows(card))
    beyond_luck = missed > 1 - accuracies + Z_95 * noise
    neglected = rare & (accuracies >= HIGH_ACCURACY) & (missed >= MUCH_MISSED) & beyond_luck
    if not neglected.any():
        return None
    worst = np.where(neglected, missed, 0).argmax()
    others = [label for label in _labels(card, neglected) if label != labels[worst]]
    return (
        f"Accuracy is {_apart(accuracies[worst], 1)[0]}, yet {missed[worst]:.0%} of the rare class "
        f"{labels[worst]!r} ({shares[worst]:.2%} of all) is missed."
        + (f" So is much of {listing(others, 5)}." if others else "")
        + f" {advice}"
    )


@_check
def scores_not_probabilities(card: Scorecard) -> str | None:
    has = card.summary.has
    if has.probabilities or not has.scores or card.summary.threshold is not None:
        return None
    if card.task == "multiclass":
        fault = "The scores of a row are not probabilities that sum to 1"
    else:
        fault = "Some scores lie outside 0 to 1"
    if has.predictions:
        return f"{fault}, so there is no log loss, Brier or ECE. If they are logits, set logits (--logits)."
    return (
        f"{fault}, so only ranking metrics are given. For the rest, set logits (--logits) if they "
        "are logits, or else set threshold (--threshold)."
    )


@_check
def class_never_predicted(card: Scorecard) -> str | None:
    if card.summary.counts is None:
        return None
    never = _labels(card, (card.cells.positives > 0) & (card.cells.flagged == 0))
    if not never:
        return None
    advice = "the class weights" if card.summary.threshold is None else "the threshold"
    return (
        f"The model never predicts {listing(never, 5)}, so precision there is undefined, and "
        f"counts as 0 in averages. Check {advice} and the training data."
    )


@_check
def class_only_predicted(card: Scorecard) -> str | None:
    if card.summary.counts is None:
        return None
    stray = (card.cells.positives == 0) & (card.cells.flagged > 0)
    if not stray.any():
        return None
    return (
        f"The model predicts {listing(_labels(card, stray), 5)}, which no row truly has. Those "
        "predictions count as mistakes, not as a class to average. Check that truth and "
        "predictions name the classes alike."
    )


def _labels(card: Scorecard, chosen: Array) -> list[Label]:
    return [card.summary.classes.labels[position] for position in chosen.nonzero()[0]]


def _effective_rows(card: Scorecard) -> Array:
    """Kish's number of unweighted rows that would say as much about each class."""
    squared = Scorecard(card.summary._replace(counts=card.counts.squared()))
    return card.cells.positives**2 / squared.cells.positives


def _auc_noise(card: Scorecard) -> Array:
    """The standard error of each class's AUC for a model with no skill."""
    support = card.summary.support()
    shares = card.support / support.sum(axis=-1)
    return np.sqrt(1 / (12 * card.summary.rows * shares * (1 - shares)))


def _apart(one: float, other: float) -> list[str]:
    """Two shares as percentages, with the decimals that it takes to tell them apart."""
    decimals = next((d for d in range(1, 5) if f"{one:.{d}%}" != f"{other:.{d}%}"), 1)
    return [f"{share:.{decimals}%}" for share in (one, other)]
