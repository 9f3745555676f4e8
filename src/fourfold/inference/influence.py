"""Each row's influence on any measure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fourfold.base.blocks import looked_up, map_blocks, map_tasks
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Measure, Metric
from fourfold.formulas.rows import promise_and_outcome
from fourfold.formulas.scorecard import Scorecard
from fourfold.inference.arrays import finite
from fourfold.inference.ladder import Ladder
from fourfold.inference.ranks import Spread, slopes_on
from fourfold.inference.sample import Sample
from fourfold.summaries.sums import Rows


class Influences:
    """Of ranking metrics and sums. A count metric's follow from its gradient: see `Sample`."""

    def __init__(self, card: Scorecard, sample: Sample) -> None:
        self.card, self.sample = card, sample
        self.ladders: dict[int, Ladder] = {}
        self._slopes: dict[tuple[Metric, int], tuple[Array, Spread]] = {}
        self._of_means: dict[Metric, Array] = {}

    def prepare(self, metric: Metric, positions: Sequence[int]) -> None:
        """Work out what `of_class` and `spread` read, for these classes side by side."""
        if metric.summary == "ranking":
            new = [(metric, at) for at in positions if (metric, at) not in self._slopes]
            self.sample.trace([at for _, at in new])
            tasks = [(*own, self.card.of_class(*own)) for own in new]
            cells = len(new) * len(self.sample.batch.truth)
            found = map_tasks(lambda task: self._new_slopes(*task), tasks, cells)
            self._slopes.update(zip(new, found, strict=True))
        elif metric not in self._of_means:
            self._of_means[metric] = self._of_mean(metric)

    def of(self, measure: Measure) -> Array:
        """`measure` must be resolved."""
        card, sample, metric = self.card, self.sample, measure.metric
        if not measure.average:
            position = card.positive_position if metric.summary == "ranking" else 0
            self.prepare(metric, [position])
            return self.of_class(metric, position)
        self.prepare(metric, range(sample.size))
        shares, total = shares_in(card, measure), np.zeros(len(sample.batch.truth))
        # In a weighted average, a row also adds to the share of its own class.
        gaps = finite(card.per_class(metric) - card.values(measure)[..., None])
        gaps /= card.support.sum(axis=-1, keepdims=True)

        def add(block: slice) -> None:
            for at in range(sample.size):
                own = self.of_class(metric, at, block) * sample.of_group(shares[..., at], block)
                if measure.average == "weighted":
                    own += sample.is_of_class(at, block) * sample.of_group(gaps[..., at], block)
                total[block] += own

        map_blocks(add, len(total))
        return total

    def of_class(self, metric: Metric, position: int, block: slice = slice(None)) -> Array:
        """A sum over whole rows is that of class 0."""
        if metric.summary != "ranking":
            return self._of_means[metric][position][block]
        return looked_up(
            self._slopes[metric, position][0], self.sample.places[position].codes[block]
        )

    def spread(self, metric: Metric, position: int) -> Spread:
        return self._slopes[metric, position][1]

    def _new_slopes(self, metric: Metric, position: int, value: Any) -> tuple[Array, Spread]:
        sample = self.sample
        if position not in self.ladders:
            weights = sample.batch.weights, sample.squared_weights
            self.ladders[position] = sample.places[position].ladder(*weights)
        slopes, spread = slopes_on(self.ladders[position], metric, value)
        return finite(slopes), spread

    def _of_mean(self, metric: Metric) -> Array:
        """(label, row), with one label for a mean over whole rows."""
        sample = self.sample
        batch = sample.batch._replace(pred=sample.pred)
        labels = sample.size if self.card.task in metric.per_class else 1
        values = np.empty((labels, len(batch.truth)))

        def fill(block: slice) -> None:
            rows = Rows(batch.take(block))
            if metric.per_row:
                values[:, block] = metric.per_row(rows).T
            else:  # calibration error has no slope at 0, so the rows' gaps stand in for it
                promised, happened = promise_and_outcome(rows)
                values[:, block] = (happened - promised).T

        map_blocks(fill, len(batch.truth), min(batch.width(), 256))
        map_tasks(sample.as_influence, list(values), values.size)
        return values


def shares_in(card: Scorecard, measure: Measure) -> Array:
    """Each class's part in an average of a ranking metric or a sum."""
    if measure.average == "micro":
        return np.full(card.support.shape, 1 / card.support.shape[-1])
    assert measure.average is not None
    return card.shares(measure.average)
