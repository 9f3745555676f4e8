"""The metrics. Each is one formula and one record; importing a module enters its metrics."""

from fourfold.formulas import counts, ranking, rows

__all__ = ["counts", "ranking", "rows"]
