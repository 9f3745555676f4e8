"""`fourfold report`"""

from fourfold.cli import options
from fourfold.cli.counts import report_of_counts
from fourfold.cli.output import check_outputs, show
from fourfold.cli.reading import reading


def report(
    files: options.Files = None,
    truth: options.Truth = None,
    pred: options.Pred = None,
    score: options.Score = None,
    top_score: options.TopScore = None,
    weight: options.Weight = None,
    by: options.By = None,
    cluster: options.Cluster = None,
    counts: options.Counts = None,
    truth_file: options.TruthFile = None,
    on: options.On = None,
    where: options.Where = None,
    task: options.Task = None,
    positive: options.Positive = None,
    labels: options.Labels = None,
    ignore: options.Ignore = None,
    threshold: options.Threshold = None,
    logits: options.Logits = False,
    logit_threshold: options.LogitThreshold = None,
    metrics: options.Metrics = None,
    prevalence: options.Prevalence = None,
    confidence: options.Confidence = None,
    resamples: options.Resamples = None,
    seed: options.Seed = None,
    missing: options.Missing = "error",
    label_case: options.LabelCase = "error",
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    truth_sheet: options.TruthSheet = None,
    max_scores: options.MaxScores = None,
    require: options.Require = None,
    format: options.Format = "text",
    html: options.Html = None,
    lang: options.Lang = "en",
    save: options.Save = None,
) -> None:
    """Evaluate a file of predictions.

    Columns with usual names (y_true, label, y_pred, score, prob_cat...) need no flags. Several
    files are read as one table.
    """
    if counts is not None:
        check_outputs([html], [])
        show(report_of_counts(locals()), format, (), require, lang, html)
        return
    with reading(locals()) as reader:
        check_outputs([save, html], reader.paths)
        accumulator = reader.accumulate()
    result = accumulator.result()
    if save:
        accumulator.save(save)
    show(result, format, reader.notes(), require, lang, html)
