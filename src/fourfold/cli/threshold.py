"""`fourfold threshold`"""

from typing import Annotated, Any

import typer

from fourfold.cli import options
from fourfold.cli.output import check_outputs, show
from fourfold.cli.reading import reading

Maximize = Annotated[
    str | None,
    typer.Option(
        metavar="METRIC",
        help="A metric of the confusion matrix. By default precision or recall, whichever "
        "--require trades away, or else f1.",
        show_default=False,
    ),
]
Minimize = Annotated[
    str | None, typer.Option(metavar="METRIC", help="The same, for one such as fpr.")
]
Cost = Annotated[
    list[str] | None,
    typer.Option(
        metavar="fp=1,fn=20",
        help="Minimize the cost instead: a number or a column for any of fp, fn, tp and tn.",
    ),
]
Beside = Annotated[
    list[str] | None,
    typer.Option("--threshold", metavar="T", help="Show the choice beside this one, not 0.5."),
]


def threshold(
    files: options.Files = None,
    maximize: Maximize = None,
    minimize: Minimize = None,
    cost: Cost = None,
    require: options.Require = None,
    truth: options.Truth = None,
    score: options.Score = None,
    weight: options.Weight = None,
    cluster: options.Cluster = None,
    truth_file: options.TruthFile = None,
    on: options.On = None,
    where: options.Where = None,
    task: options.Task = None,
    positive: options.Positive = None,
    labels: options.Labels = None,
    ignore: options.Ignore = None,
    logits: options.Logits = False,
    threshold: Beside = None,
    logit_threshold: options.LogitThreshold = None,
    prevalence: options.Prevalence = None,
    confidence: options.Confidence = None,
    seed: options.Seed = None,
    missing: options.Missing = "error",
    label_case: options.LabelCase = "error",
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    truth_sheet: options.TruthSheet = None,
    max_scores: options.MaxScores = None,
    format: options.Format = "text",
    html: options.Html = None,
    lang: options.Lang = "en",
) -> None:
    """Choose the best threshold for a binary task.

    Every threshold is tried. A requirement on a bound, such as 'recall.low>=0.9', holds for the
    population, not only for these rows.
    """
    if not (threshold or logit_threshold):
        threshold = ["0.5"]  # with a threshold, a column of predicted labels is left unread
    flags = dict(locals())
    from fourfold.evaluation.aim import read_aim
    from fourfold.evaluation.choose import choose_threshold

    prices = ",".join(cost) if cost else None
    costs = read_aim(maximize, minimize, prices, require).costs
    columns = list(costs.columns.values()) if costs else []
    aim: Any = {"maximize": maximize, "minimize": minimize, "cost": prices, "require": require}
    with reading(flags, numbers=columns) as reader:
        check_outputs([html], reader.paths)
        if columns:
            rows = reader.whole()
            given = {name: own for name, own in rows.arguments().items() if name != "pred"}
            with rows.faults_located():
                choice = choose_threshold(**given, data=rows.numbers, **aim, **rows.options)
        else:
            choice = choose_threshold(reader.accumulate(), **aim)
    show(choice, format, reader.notes(), lang=lang, html=html)
