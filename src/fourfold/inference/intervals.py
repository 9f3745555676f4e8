"""Chooses and applies the interval for any measure. docs/methods.md describes each."""

from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Measure, Metric, lookup
from fourfold.formulas.plan import resolved
from fourfold.formulas.scorecard import Scorecard, quietly
from fourfold.inference.bounds import Bounds
from fourfold.inference.limits import limits_of
from fourfold.inference.of_counts import OfCounts
from fourfold.inference.of_scores import OfScores
from fourfold.inference.sample import Sample


class Intervals:
    """Each method first supposes that its parts are independent; a `Design` then corrects that."""

    def __init__(self, card: Scorecard, confidence: float, sample: Sample | None = None) -> None:
        self.card, self.confidence, self.sample = card, confidence, sample
        self.scores = OfScores(card, confidence, sample)
        self._per_class: dict[Metric, Bounds] = {}

    def at(self, confidence: float) -> "Intervals":
        """The same intervals at another level."""
        other = Intervals(self.card, confidence, self.sample)
        other.scores = self.scores.at(confidence)
        return other

    @quietly
    def of(self, measure: Measure) -> Bounds:
        card = self.card
        metric, average = measure = resolved(measure, card.task)
        if metric.summary == "counts":
            if not (average or card.is_joint(metric)):
                return self.per_class(metric).at(card.positive_position)
            bounds = self._counts.of_all_classes(measure)
        elif average:
            bounds = self.scores.average(measure, self.per_class)
        elif card.is_joint(metric):
            return self._balanced.of(lookup("roc_auc_macro"))
        else:
            position = card.positive_position if metric.summary == "ranking" else 0
            bounds = self.scores.of_class(metric, position)
        return bounds.within(*limits_of(measure, card))

    def per_class(self, metric: Metric) -> Bounds:
        if metric not in self._per_class:
            self._per_class[metric] = self._of_each_class(metric)
        return self._per_class[metric]

    @quietly
    def contributions(self, measure: Measure) -> Array:
        """Each row's weighted influence, centred. Their spread is the measure's."""
        measure = resolved(measure, self.card.task)
        if measure.metric.summary == "counts":
            return self._counts.contributions(measure)
        if self.card.is_joint(measure.metric):
            return self._balanced.contributions(lookup("roc_auc_macro"))
        return self.scores.contributions(measure)

    @quietly
    def _of_each_class(self, metric: Metric) -> Bounds:
        if metric.summary == "counts":
            return self._counts.per_class(metric)
        return self.scores.of_class(metric, None).within(*limits_of(Measure(metric), self.card))

    @lazy
    def _counts(self) -> OfCounts:
        return OfCounts(self.card, self.confidence, self.sample)

    @lazy
    def _balanced(self) -> "Intervals":
        """With every class given the same weight, the one-vs-one AUC is the macro AUC."""
        card = self.card
        rankings = tuple(ranking.balanced(card.support) for ranking in card.rankings)
        balanced = Scorecard(card.summary._replace(counts=None, rankings=rankings))
        sample = self.sample and self.sample.balanced(card.support)
        return Intervals(balanced, self.confidence, sample)
