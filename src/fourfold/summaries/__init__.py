"""Rows are reduced once to counts, rankings and sums. Each merges with another of its kind."""
