"""What a model that knows only the classes' shares would score."""

from math import nan
from typing import Any

import numpy as np

from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Measure, Metric
from fourfold.formulas.plan import resolved
from fourfold.formulas.scorecard import Scorecard, quietly
from fourfold.summaries.counts import Cells


class Chance:
    def __init__(self, card: Scorecard) -> None:
        self._card = card
        support = card.summary.support()
        self._shares: Array = support / support.sum(axis=-1, keepdims=True)
        # For each class, the shares of the rest and of itself.
        self._own_shares = self._shares
        if card.task != "multilabel":
            self._own_shares = np.stack([1 - self._shares, self._shares], axis=-1)
        self._shuffled = _Shuffled(card)

    @quietly
    def of(self, measure: Measure) -> float:
        """NaN if it is unknown."""
        card, (metric, average) = self._card, measure
        if metric.chance and not average and card.task != "multilabel":
            is_joint = metric.summary == "sums" or card.task in metric.overall
            if card.task == "multiclass" and not is_joint:
                return float(metric.chance(self._own_shares[card.positive_position]))
            return float(metric.chance(self._shares))
        metric, average = resolved(measure, card.task)
        if metric.chance and average:
            shares = self._own_shares
            if average == "micro" and metric.summary == "ranking":
                return float(metric.chance(shares.mean(axis=0)))
            values = np.broadcast_to(metric.chance(shares), len(shares))
            return float(values.mean() if average == "micro" else card.averaged(values, average))
        return self._shuffled.value(measure) if metric.summary == "counts" else nan


class _Shuffled(Scorecard):
    """The same predictions, dealt to the rows at random."""

    def __init__(self, real: Scorecard) -> None:
        super().__init__(real.summary)
        self._real = real

    @lazy
    def cells(self) -> Cells:
        c = self._real.cells
        flagged, cleared = c.flagged / c.total, c.cleared / c.total
        return Cells(
            c.positives * flagged,
            c.negatives * flagged,
            c.positives * cleared,
            c.negatives * cleared,
        )

    def _of_positive_class(self, metric: Metric) -> Any:
        return self.cells.mapped(lambda cell: cell[1])
