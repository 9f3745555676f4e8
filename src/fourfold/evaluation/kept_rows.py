"""When summaries are not enough, and the rows themselves are kept."""

from fourfold.formulas.plan import plan_for, situation_of
from fourfold.inputs.batch import Batch
from fourfold.inputs.settings import Settings


def options_needing_rows(batch: Batch, settings: Settings) -> str | None:
    """The first option in use that summaries alone cannot serve."""
    if batch.by or batch.cluster:
        return "by" if batch.by else "cluster"
    return "prevalence" if settings.prevalence else "resamples" if settings.resamples else None


def wants_rows(batch: Batch, settings: Settings) -> bool:
    """Rows also tell how the errors of different labels, or of class AUCs, go together."""
    if options_needing_rows(batch, settings):
        return True
    task = batch.classes.task
    if task == "binary" or not settings.confidence:
        return False
    return task == "multilabel" or plan_for(settings.metrics, situation_of(batch)).needs.ranking
