"""Results of every shape, for the tests of plots, pages and languages."""

from functools import cache

import numpy as np

import fourfold as ff

AWKWARD = ["<script>", "$x^2$", "[red]", "a|b", "=1+1", "_hidden", "قطة"]


def binary_rows(rows=600, seed=0):
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < 0.2).astype(int)
    return truth, 1 / (1 + np.exp(1.5 - 2 * truth - random.normal(size=rows)))


def class_rows(classes, rows=600):
    random = np.random.default_rng(classes)
    truth = np.arange(rows) % classes
    odds = np.exp(random.normal(size=(rows, classes)))
    odds[np.arange(rows), truth] *= 8
    return truth, odds / odds.sum(axis=1, keepdims=True)


def _awkward_classes():
    truth, scores = class_rows(len(AWKWARD))
    names = np.array(AWKWARD)
    by = {"<b>column</b>": names[truth[::-1]]}
    return ff.evaluate(names[truth], scores=scores, labels=AWKWARD, by=by)


def _multilabel(labels):
    truth, scores = (own.reshape(-1, labels) for own in binary_rows(200 * labels))
    return ff.evaluate(truth, scores=scores)


_Y, _P = binary_rows()
_NOISE = binary_rows(seed=1)[1]
_MAKERS = {
    "binary": lambda: ff.evaluate(_Y, scores=_P, by={"shop": np.arange(600) % 4}),
    "weighted": lambda: ff.evaluate(_Y, scores=_P, weights=_NOISE),
    "logits": lambda: ff.evaluate(_Y, scores=30 * np.log(_P / (1 - _P)), logits=True),
    "grades": lambda: ff.evaluate(_Y, scores=np.ceil(5 * _P) + 10),
    "infinite": lambda: ff.evaluate([0, 0, 1, 1], scores=[-np.inf, 2, 1e308, np.inf]),
    "constant": lambda: ff.evaluate(_Y, scores=np.full(600, 7.0), threshold=7),
    "huge constant": lambda: ff.evaluate(_Y, scores=np.full(600, 1e20), threshold=0),
    "one class": lambda: ff.evaluate([0, 0, 0], scores=[0.1, 0.2, 0.7]),
    "never flags": lambda: ff.evaluate([0] * 990 + [1] * 10, [0] * 1000),
    "no positive class": lambda: ff.evaluate(["a", "b", "b"], ["a", "b", "a"]),
    "pred and scores": lambda: ff.evaluate(_Y, _P > 0.3, scores=_P),
    "one metric": lambda: ff.evaluate(_Y, scores=_P, metrics=["log_loss"], confidence=None),
    "from counts": lambda: ff.from_counts(tp=40, fp=10, fn=10, tn=9940),
    "awkward classes": _awkward_classes,
    "200 classes": lambda: ff.evaluate(class_rows(200)[0], scores=class_rows(200)[1]),
    "multilabel": lambda: _multilabel(4),
    "30 labels": lambda: _multilabel(30),
    "choice": lambda: ff.choose_threshold(_Y, _P, require="recall>=0.9"),
    "choice by cost": lambda: ff.choose_threshold(_Y, _P, cost="fp=1,fn=20"),
    "comparison": lambda: ff.compare(_Y, scores={"<script>": _NOISE, "$x^2$": _P}),
    "three models": lambda: ff.compare(_Y, {"a": _P > 0.5, "b": _P > 0.3, "c": _NOISE > 0.5}),
}
NAMES = list(_MAKERS)


@cache
def result(name):
    return _MAKERS[name]()
