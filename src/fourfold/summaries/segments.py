"""Arithmetic on an array with one stretch for each group, from the last group to the first."""

from typing import Any, NamedTuple

import numpy as np

from fourfold.base.types import Array


class Segments(NamedTuple):
    firsts: Array
    lengths: Array

    @classmethod
    def of_steps(cls, starts: Array, codes: Array, count: int) -> "Segments":
        """`starts` are the steps' places among the entries, whose groups are the sorted `codes`."""
        group_starts = codes.searchsorted(np.arange(count, dtype=codes.dtype))
        lengths = np.diff(starts.searchsorted(group_starts), append=len(starts))[::-1]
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
