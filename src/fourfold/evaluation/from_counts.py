"""A report on a published 2x2 table."""

from typing import Unpack

import numpy as np

from fourfold.base.errors import InputError
from fourfold.evaluation.evaluate import NO_ROWS, report_on
from fourfold.evaluation.kept_rows import options_needing_rows
from fourfold.evaluation.report import Report
from fourfold.formulas.plan import plan_for, situation_of
from fourfold.inputs.arguments import gather
from fourfold.inputs.reading import read_batch
from fourfold.inputs.settings import Options, read_settings, whole_number
from fourfold.summaries.counts import Counts
from fourfold.summaries.grid import DEFAULT_MAX_SCORES
from fourfold.summaries.summary import summarize

_LARGEST = 10**18


def from_counts(*, tp: int, fp: int, fn: int, tn: int, **options: Unpack[Options]) -> Report:
    """The report of any rows with these counts.

    >>> from_counts(tp=40, fp=10, fn=10, tn=9940)["precision"].value
    0.8

    `labels` names the (negative, positive) classes. The other options are those of `evaluate`.
    """
    given = {"tn": tn, "fp": fp, "fn": fn, "tp": tp}
    mass = np.array([whole_number(name, 0, _LARGEST, count) for name, count in given.items()])
    if not mass.any():
        raise InputError(NO_ROWS)
    settings = read_settings(options)
    labels = settings.labels or (0, 1)
    if len(labels) != 2 or settings.task not in (None, "binary") or settings.ignore is not None:
        raise InputError("Four counts are a binary task, with two labels and none to ignore.")
    positive = labels[1] if settings.positive is None else settings.positive
    settings = settings._replace(positive=positive)
    batch = read_batch(gather(labels, labels, None), settings)
    assert batch is not None
    if option := options_needing_rows(batch, settings):
        if mass.sum() > (most := settings.max_scores or DEFAULT_MAX_SCORES):
            raise InputError(f"{option} needs a table of at most {most:,} rows (max_scores).")
        truth, pred = np.array([[0, 0, 1, 1], [0, 1, 0, 1]], bool).repeat(mass, axis=1)
        return report_on(batch._replace(truth=truth, pred=pred), settings)
    summary = summarize(batch, plan_for(settings.metrics, situation_of(batch)).needs)
    counts = Counts(2, np.arange(4), mass)
    return Report(summary._replace(rows=int(mass.sum()), counts=counts), settings)
