"""Slow, obvious twins of the fast code. They import nothing from the package.

Rows come as plain lists, and an undefined value is NaN.
"""

from collections import Counter
from itertools import permutations
from math import exp, fsum, log, nan, sqrt

EPSILON = 2.0**-52


def ratio(top, bottom):
    return top / bottom if bottom else nan


def weighted_mean(values, weights):
    return ratio(fsum(v * w for v, w in zip(values, weights, strict=True)), fsum(weights))


def confusion(truth, pred, weights, labels):
    mass = Counter()
    for true, predicted, weight in zip(truth, pred, weights, strict=True):
        mass[true, predicted] += weight
    return [[mass[true, predicted] for predicted in labels] for true in labels]


def count_metrics(truth, pred, weights):
    """For a truth and predictions that are True or False."""
    (tn, fp), (fn, tp) = confusion(truth, pred, weights, [False, True])
    total = tn + fp + fn + tp
    recall, specificity = ratio(tp, tp + fn), ratio(tn, tn + fp)
    fpr, fnr = ratio(fp, tn + fp), ratio(fn, tp + fn)
    by_luck = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / total**2
    return {
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": tn,
        "flagged": tp + fp,
        "flag_rate": (tp + fp) / total,
        "accuracy": (tp + tn) / total,
        "hamming_loss": (fp + fn) / total,
        "balanced_accuracy": (recall + specificity) / 2,
        "precision": ratio(tp, tp + fp),
        "recall": recall,
        "specificity": specificity,
        "npv": ratio(tn, tn + fn),
        "fpr": fpr,
        "fnr": fnr,
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "jaccard": ratio(tp, tp + fp + fn),
        "fowlkes_mallows": ratio(tp, sqrt((tp + fp) * (tp + fn))),
        "mcc": ratio(tp * tn - fp * fn, sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "kappa": ratio((tp + tn) / total - by_luck, 1 - by_luck),
        "youden": recall + specificity - 1,
        "lr_positive": ratio(recall, fpr),
        "lr_negative": ratio(fnr, specificity),
    }


def roc_auc(truth, scores, weights):
    rows = list(zip(truth, scores, weights, strict=True))
    pairs = [
        ((high > low) + (high == low) / 2, one * other)
        for positive, high, one in rows
        for also_positive, low, other in rows
        if positive and not also_positive
    ]
    return weighted_mean(*zip(*pairs, strict=True)) if pairs else nan


def cells_above(truth, scores, weights, threshold):
    """[[tn, fp], [fn, tp]]"""
    return confusion(truth, [score > threshold for score in scores], weights, [False, True])


def average_precision(truth, scores, weights):
    rows = list(zip(truth, scores, weights, strict=True))

    def precision_at(cut):
        flagged = [(positive, weight) for positive, score, weight in rows if score >= cut]
        return weighted_mean(*zip(*flagged, strict=True))

    positives = [(precision_at(score), weight) for positive, score, weight in rows if positive]
    return weighted_mean(*zip(*positives, strict=True)) if positives else nan


def roc_auc_ovo(truth, scores, weights):
    aucs = []
    for own, other in permutations(set(truth), 2):
        rows = [
            (label == own, row[own], weight)
            for label, row, weight in zip(truth, scores, weights, strict=True)
            if label in (own, other)
        ]
        aucs.append(roc_auc(*zip(*rows, strict=True)))
    return ratio(fsum(aucs), len(aucs))


def log_loss(true_probabilities, weights):
    losses = [-log(min(max(p, EPSILON), 1 - EPSILON)) for p in true_probabilities]
    return weighted_mean(losses, weights)


def ece(happened, promised, weights, bins=10):
    gaps = Counter()
    for outcome, p, weight in zip(happened, promised, weights, strict=True):
        gaps[min(int(p * bins), bins - 1)] += weight * (outcome - p)
    return fsum(map(abs, gaps.values())) / fsum(weights)


def top_k_accuracy(truth, scores, weights, k):
    """The mean over every order that ties could be broken in."""

    def hit(label, row):
        orders = list(permutations(range(len(row))))
        tops = [sorted(order, key=lambda at: -row[at])[:k] for order in orders]
        return sum(label in top for top in tops) / len(orders)

    return weighted_mean(list(map(hit, truth, scores)), weights)


def softmax(logits):
    odds = [exp(z - max(logits)) for z in logits]
    return [own / fsum(odds) for own in odds]


def log_odds(logits):
    def against_others(at):
        others = logits[:at] + logits[at + 1 :]
        top = max(others)
        return logits[at] - top - log(fsum(exp(z - top) for z in others))

    return [against_others(at) for at in range(len(logits))]
