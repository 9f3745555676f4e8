"""The main entry point."""

from typing import Any, Unpack

from fourfold.base.errors import InputError
from fourfold.evaluation.report import Report
from fourfold.formulas.plan import plan_for, situation_of
from fourfold.inputs.batch import read_batch
from fourfold.inputs.settings import Options, read_settings
from fourfold.inputs.shapes import gather
from fourfold.summaries.summary import summarize


def evaluate(
    truth: Any,
    pred: Any = None,
    *,
    scores: Any = None,
    weights: Any = None,
    data: Any = None,
    **options: Unpack[Options],
) -> Report:
    """Measure a classifier against the truth.

    >>> report = evaluate([0, 0, 1, 1], scores=[0.1, 0.6, 0.7, 0.9])
    >>> report["recall"].value, report["roc_auc"].value
    (1.0, 1.0)

    Args:
        truth: The true labels, or a 0/1 matrix with a column for each label.
        pred: The predicted labels, in the same form.
        scores: Probabilities, logits or raw scores: one column for the positive class, or one
            for each class or label. Given with `pred`, they serve only the metrics that need them.
        weights: A sampling weight for each row.
        data: A dataframe whose columns the four arguments above may name.
        **options: `task`, `positive`, `labels`, `ignore`, `threshold`, `logits` and `metrics`;
            see `fourfold.Options`.

    Raises:
        InputError: The input is faulty, or could be read in two ways.
    """
    settings = read_settings(options)
    batch = read_batch(gather(truth, pred, scores, weights, data), settings)
    if batch is None:
        raise InputError("There are no rows to evaluate: none was given, or none counts.")
    plan = plan_for(settings.metrics, situation_of(batch))
    return Report(summarize(batch, plan.needs), settings)
