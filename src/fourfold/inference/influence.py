"""Variances taken from the rows, for where cells, classes or rows are not independent.

A row's influence is how much a value changes with the row's weight. The variance is the sum of
the squared, weighted influences of the independent units: rows, or whole clusters.
"""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Metric
from fourfold.formulas.rows import promise_and_outcome
from fourfold.inference.ranks import row_influence
from fourfold.inputs.batch import Batch
from fourfold.summaries.counts import Counts, Grouping
from fourfold.summaries.ranking import Ranking, class_mass
from fourfold.summaries.scores import predictions
from fourfold.summaries.summary import ranked_columns
from fourfold.summaries.sums import Rows

_TP, _FP, _FN, _TN = range(4)


class Sample:
    """The rows behind a summary. With `stratified`, each true class's size was fixed, not drawn."""

    def __init__(
        self, batch: Batch, groups: Grouping | None = None, stratified: bool = False
    ) -> None:
        self.batch, self.groups, self.stratified = batch, groups, stratified
        self._traced: dict[int, tuple[Ranking, Array]] = {}
        self._per_row: dict[Metric, Array] = {}

    def variance(self, influence: Array) -> Any:
        """For each group, if there are groups."""
        return self.variance_of(self.weighted(influence))

    def variance_of(self, weighted: Array) -> Any:
        if self.batch.cluster is None:
            return self._by_group(weighted**2, self.groups and self.groups.codes)
        return self._squared_by_cluster(weighted) * unbiasing(self.clusters)

    def squared_totals(self, gradient: Array) -> Array:
        """For each class, the summed squares of the clusters' influences through its table."""
        total, scale = (
            np.einsum("a...,ab...,b...->...", own, self._cell_products, own)
            for own in (gradient, abs(gradient))
        )
        return np.where(total > 1e-13 * scale, total, 0)

    def weighted(self, influence: Array) -> Array:
        weights = self.batch.weights
        weighted = np.where(np.isfinite(influence), influence, 0)
        weighted = weighted if weights is None else weighted * weights
        if not self.stratified:
            return weighted
        size = len(self.batch.classes.labels)
        means = class_mass(self.batch.truth, size, weighted, self.groups) / self.class_mass
        means = self.of_true_class(means)
        return weighted - (means if weights is None else means * weights)

    @lazy
    def clusters(self) -> Any:
        """How many there are, in each group."""
        group = self._units[1]
        return self._by_group(np.ones(len(group)), group)

    def cluster_size(self, marked: Array) -> Any:
        """The factor by which the variance would grow if a cluster's marked rows were all alike."""
        weights, group = marked * self._weights, self.groups and self.groups.codes
        return self._squared_by_cluster(weights) / self._by_group(weights**2, group)

    def clusters_holding(self, marked: Array) -> Any:
        """How many equal clusters would say as much about the marked rows (Kish's number)."""
        weights, group = marked * self._weights, self.groups and self.groups.codes
        return self._by_group(weights, group) ** 2 / self._squared_by_cluster(weights)

    def clusters_holding_rarer(self, marked: Array) -> Any:
        """The same for the marked rows or the rest, whichever fewer clusters hold."""
        return np.fmin(self.clusters_holding(marked), self.clusters_holding(~marked))

    @lazy
    def effective_clusters(self) -> Any:
        return self.clusters_holding(np.ones(len(self.batch.truth)))

    @lazy
    def usual_cluster_size(self) -> Any:
        return self.cluster_size(np.ones(len(self.batch.truth)))

    @lazy
    def class_mass(self) -> Array:
        batch = self.batch
        return class_mass(batch.truth, len(batch.classes.labels), batch.weights, self.groups)

    def of_true_class(self, values: Array) -> Array:
        """For each row, the value of its group and true class."""
        truth = self.batch.truth.astype(np.intp)
        return values[self.groups.codes, truth] if self.groups else values[truth]

    def of_group(self, values: Any) -> Any:
        return values[self.groups.codes] if self.groups else values

    def is_of_class(self, position: int) -> Array:
        truth = self.batch.truth
        return truth[:, position] if truth.ndim == 2 else truth == position

    def of_cells(self, gradient: Array, position: int) -> Array:
        """The influence through one class's table, whose `gradient` is (cell, ...)."""
        truth, pred = self.is_of_class(position), self.pred
        pred = pred[:, position] if pred.ndim == 2 else pred == position
        cell = 3 - truth.view(np.uint8) - 2 * pred.view(np.uint8)
        return gradient[cell, self.groups.codes] if self.groups else gradient.take(cell)

    def of_all_cells(self, gradient: Array) -> Array:
        """The influence through every class's table; `gradient` is (cell, ..., class)."""
        truth = self.batch.truth
        if truth.ndim == 2:
            return sum(self.of_cells(gradient[..., at], at) for at in range(truth.shape[1]))  # type: ignore[return-value]
        group = self.groups.codes.astype(np.intp) if self.groups else 0
        return pair_influence(gradient, group, truth, self.pred)

    def of_class(self, metric: Metric, position: int, value: Any) -> Array:
        """The influence on a ranking metric or a mean, for one class or label."""
        if metric.summary == "ranking":
            return row_influence(metric, *self._ranking(position), value)
        assert metric.per_row is not None
        if metric not in self._per_row:
            self._per_row[metric] = metric.per_row(self._rows)
        values = self._per_row[metric]
        values = values[:, position] if values.ndim == 2 else values
        return (values - self.of_group(value)) / self.of_group(self._weight)

    def calibration_gaps(self, position: int | None) -> tuple[Array, Any]:
        """Outcome less promise for each row, and their variance if rows were independent."""
        gaps = self._gaps[:, position] if self._gaps.ndim == 2 else self._gaps
        weights, group = self._weights, self.groups and self.groups.codes
        gaps = gaps - self.of_group(self._by_group(gaps * weights, group) / self._weight)
        gaps /= self.of_group(self._weight)
        return gaps, self._by_group((gaps * weights) ** 2, group)

    @lazy
    def _gaps(self) -> Array:
        promised, happened = promise_and_outcome(self._rows)
        return happened - promised

    @lazy
    def _cell_products(self) -> Array:
        """(cell, cell, ..., class): the products of a cluster's masses, summed over clusters.

        They serve every metric. A cluster is visited only for the classes that it holds or is
        taken for, so the time does not grow with clusters times classes.
        """
        unit, group = self._units
        size, groups = len(self.batch.classes.labels), self.groups.count if self.groups else 1
        rows, classes, cells = _all_but_true_negatives(self.batch.truth, self.pred)
        keys, at = np.unique(unit[rows] * size + classes, return_inverse=True)
        units, classes = np.divmod(keys, size)
        flat = np.bincount(cells * len(keys) + at, self._weights[rows], 4 * len(keys))
        mass = flat.astype(np.float64, copy=False).reshape(4, -1)
        whole = np.bincount(unit, self._weights, len(group))
        mass[_TN] = whole[units] - mass.sum(axis=0)
        places = group[units] * size + classes

        def added(values: Array) -> Array:
            return np.bincount(places, values, groups * size).reshape(groups, size)

        products = np.empty((4, 4, groups, size))
        for one, other in combinations_with_replacement(range(4), 2):
            products[one, other] = products[other, one] = added(mass[one] * mass[other])
        unvisited = np.bincount(group, whole**2, groups)[:, None] - added(whole[units] ** 2)
        products[_TN, _TN] += np.maximum(unvisited, 0)
        return products if self.groups else products[:, :, 0]

    def _ranking(self, position: int) -> tuple[Ranking, Array]:
        binary = self.batch.classes.task == "binary"
        if position not in self._traced:
            scores = self._columns[0 if binary else position][0]
            scores = -scores if binary and not position else scores
            traced = Ranking.traced(
                scores, self.is_of_class(position), self.batch.weights, self.groups
            )
            self._traced[position] = traced
        return self._traced[position]

    @lazy
    def _columns(self) -> list[tuple[Array, Array]]:
        return ranked_columns(self.batch)

    @lazy
    def pred(self) -> Any:
        return predictions(self.batch)

    @lazy
    def _rows(self) -> Rows:
        return Rows(self.batch._replace(pred=self.pred))

    @lazy
    def _weights(self) -> Array:
        weights = self.batch.weights
        return np.ones(len(self.batch.truth)) if weights is None else weights

    @lazy
    def _weight(self) -> Any:
        return self._by_group(self._weights, self.groups and self.groups.codes)

    @lazy
    def _units(self) -> tuple[Array, Array]:
        """The unit of each row, which is a cluster within a group, and the group of each unit."""
        assert self.batch.cluster is not None
        codes, count = self.batch.cluster.codes.astype(np.intp), len(self.batch.cluster.keys)
        if not self.groups:
            return codes, np.zeros(count, np.intp)
        keys, unit = np.unique(
            self.groups.codes.astype(np.int64) * count + codes, return_inverse=True
        )
        return unit, keys // count

    def _squared_by_cluster(self, values: Array) -> Any:
        unit, group = self._units
        return self._by_group(np.bincount(unit, values, len(group)) ** 2, group)

    def _by_group(self, values: Array, group: Array | None) -> Any:
        return (
            np.bincount(group, values, self.groups.count)
            if self.groups and group is not None
            else values.sum()
        )


def unbiasing(units: Any) -> Any:
    """Turns the squares around a sample's own mean into a variance."""
    return units / np.maximum(units - 1, 1)


def _all_but_true_negatives(truth: Array, pred: Array) -> tuple[Array, Array, Array]:
    """Each row and class for which the row is in another cell, and that cell."""
    if truth.ndim == 2:
        rows, labels = (truth | pred).nonzero()
        return rows, labels, _TN - truth[rows, labels] - 2 * pred[rows, labels].astype(np.intp)
    wrong = (truth != pred).nonzero()[0]
    return (
        np.concatenate([np.arange(len(truth)), wrong]),
        np.concatenate([truth, pred[wrong]]).astype(np.intp),
        np.concatenate([np.where(truth == pred, _TP, _FN), np.full(len(wrong), _FP)]),
    )


def pair_influence(gradient: Array, group: Any, truth: Array, pred: Array) -> Array:
    """A row is a true negative of every class but those that it is, or is taken for."""
    gradient = gradient.reshape(4, -1, gradient.shape[-1])
    moved = (gradient - gradient[_TN]).reshape(4, -1)
    truth, pred = (group * gradient.shape[-1] + own.astype(np.intp) for own in (truth, pred))
    own = np.where(truth == pred, moved[_TP][truth], moved[_FN][truth] + moved[_FP][pred])
    return gradient[_TN].sum(axis=-1)[group] + own


def pair_variance(gradient: Array, counts: Counts) -> Any:
    """The variance of a multiclass value, from its confusion matrix alone."""
    squares = counts.squared().mass
    pairs = counts.pairs
    if squares.ndim == 2:
        pairs = (np.arange(counts.groups)[:, None] * 4 + pairs).ravel()
    group, pair = np.divmod(pairs, counts.size**2)
    terms = squares.ravel() * pair_influence(gradient, group, *np.divmod(pair, counts.size)) ** 2
    return np.bincount(group, terms, counts.groups) if counts.groups else terms.sum()
