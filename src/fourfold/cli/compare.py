"""`fourfold compare`"""

from typing import Annotated

import typer

from fourfold.cli import options
from fourfold.cli.output import check_outputs, show
from fourfold.cli.reading import reading

_EACH = "Repeat it for each model, the baseline first."
Score = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN", help=f"A model's scores; a comma list or '*' for many classes. {_EACH}"
    ),
]
Pred = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help=f"A model's labels. {_EACH}")
]


def compare(
    files: options.Files = None,
    truth: options.Truth = None,
    pred: Pred = None,
    score: Score = None,
    weight: options.Weight = None,
    cluster: options.Cluster = None,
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
    require: options.Require = None,
    format: options.Format = "text",
    html: options.Html = None,
    lang: options.Lang = "en",
) -> None:
    """Test models against a baseline on the same rows.

    Each model is a column, or a file that --on pairs with the others. For "no worse than the
    baseline", use --require 'diff.recall.low>-0.01'.
    """
    with reading(locals(), compare=True) as reader:
        check_outputs([html], reader.paths)
        rows = reader.whole()
    from fourfold.evaluation.compare import compare_models
    from fourfold.inputs.arguments import Arguments
    from fourfold.inputs.settings import read_settings

    models = {
        name: Arguments(rows.truth, weights=rows.weights, cluster=rows.cluster, **model._asdict())
        for name, model in rows.models.items()
    }
    result = compare_models(models, read_settings(rows.options), rows.faults_located)
    show(result, format, reader.notes(), require, lang, html)
