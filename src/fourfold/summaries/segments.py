"""Arithmetic on an array with one stretch for each group, from the last group to the first."""

from typing import Any, NamedTuple

import numpy as np

from fourfold.base.types import Array


class Segments(NamedTuple):
    firsts: Array
    lengths: Array

    @classmethod
    def starting_where(cls, is_foot: Array) -> "Segments":
        """`is_foot` goes by ascending step, and marks the lowest of each group."""
        lengths = np.diff(is_foot.nonzero()[0], append=len(is_foot))[::-1]
        return cls(lengths.cumsum() - lengths, lengths)

    def totals(self, values: Array) -> Array:
        """For each group, in the groups' own order."""
        return np.add.reduceat(values, self.firsts)[::-1]

    def spread(self, values: Any) -> Array:
        """A value for each group becomes one for each place."""
        return values[::-1].repeat(self.lengths)

    def restarted(self, running: Array) -> Array:
        """A running sum that starts again from 0 with each stretch."""
        return running - np.append(0, running[self.firsts[1:] - 1]).repeat(self.lengths)

    def from_each_on(self, values: Array) -> Array:
        """The sum of each value and the later ones of its stretch."""
        running = values[::-1].cumsum()[::-1]
        return running - np.append(running[self.firsts[1:]], 0).repeat(self.lengths)
