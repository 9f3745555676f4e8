"""Every flag, declared once. Commands take them by these names, which `reading` relies on."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fourfold.files import request


def _option(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, show_default=False)


Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="FILE...",
        help="CSV, TSV, JSON, JSON Lines, Parquet, .xlsx, .xls, .ods or .npy, compressed or not. "
        "'-' is standard input, and '*' makes a pattern.",
        show_default=False,
    ),
]

_SEVERAL = "Repeat it, or use a comma list or '*', for a column per class or label."
Truth = Annotated[list[str] | None, _option("--truth", "COLUMN", f"The true labels. {_SEVERAL}")]
Pred = Annotated[list[str] | None, _option("--pred", "COLUMN", f"Predicted labels. {_SEVERAL}")]
Score = Annotated[
    list[str] | None, _option("--score", "COLUMN", f"Probabilities, logits or scores. {_SEVERAL}")
]
TopScore = Annotated[
    str | None,
    _option(
        "--top-score", "COLUMN", "The predicted class's probability, beside multiclass --pred."
    ),
]
Weight = Annotated[str | None, _option("--weight", "COLUMN", "Sampling weights.")]
TruthFile = Annotated[str | None, _option("--truth-file", "FILE", "The truth is in this file.")]
On = Annotated[
    str | None,
    _option("--on", "COLUMN", "The id that pairs the files' rows, or 'row' for their position."),
]
Where = Annotated[
    list[str] | None,
    _option("--where", "C=V", "Keep only rows where COLUMN=VALUE or COLUMN!=VALUE. Repeatable."),
]
Missing = Annotated[
    request.Missing,
    typer.Option(help="On an empty cell: stop, drop the row, or count the prediction as wrong."),
]
LabelCase = Annotated[
    request.LabelCase,
    typer.Option(help="On labels like 'Cat' and 'cat': stop, merge them, or keep them apart."),
]
Encoding = Annotated[
    str | None, _option("--encoding", "NAME", "If not UTF-8: utf-16, cp1252, cp1256 and others.")
]
Sheet = Annotated[str | None, _option("--sheet", "NAME", "The sheet of a spreadsheet.")]
TruthSheet = Annotated[str | None, _option("--truth-sheet", "NAME", "The sheet of --truth-file.")]

Task = Annotated[
    Literal["binary", "multiclass", "multilabel"] | None,
    typer.Option(help="Normally follows from the columns.", show_default=False),
]
Positive = Annotated[str | None, _option("--positive", "LABEL", "The positive class.")]
Labels = Annotated[
    list[str] | None,
    _option("--labels", "A,B,...", "The classes, in the order of unnamed score columns."),
]
Ignore = Annotated[str | None, _option("--ignore", "LABEL", "Leave out rows with this truth.")]
Threshold = Annotated[
    list[str] | None,
    _option(
        "--threshold",
        "T",
        "A row is positive if its score is above T (default 0.5). Repeat NAME=T for one each.",
    ),
]
LogitThreshold = Annotated[
    list[str] | None,
    _option("--logit-threshold", "Z", "The scores are logits, and this is the threshold on them."),
]
Logits = Annotated[bool, typer.Option("--logits", help="The scores are logits.")]
Metrics = Annotated[list[str] | None, _option("--metrics", "A,B,...", "Only these metrics.")]
MaxScores = Annotated[
    int | None,
    _option(
        "--max-scores",
        "N",
        "Keep this many distinct scores exactly (default 20 million). Past it, ranking metrics "
        "carry an error bound.",
    ),
]
Cluster = Annotated[
    str | None,
    _option("--cluster", "COLUMN", "The unit, such as a patient, that has several rows."),
]
Prevalence = Annotated[
    float | None,
    _option("--prevalence", "P", "The real share of positives, if negatives were downsampled."),
]
Confidence = Annotated[
    float | None, _option("--confidence", "LEVEL", "The level of the intervals (default 0.95).")
]
Resamples = Annotated[
    int | None, _option("--resamples", "N", "Use the bootstrap, with this many resamples.")
]
By = Annotated[list[str] | None, _option("--by", "COLUMN", "Slice by this column. Repeatable.")]
Counts = Annotated[
    str | None,
    _option("--counts", "tp=N,fp=N,fn=N,tn=N", "Report on a published table, in place of a file."),
]
Seed = Annotated[int | None, _option("--seed", "N", "Seeds any resampling (default 0).")]

Require = Annotated[
    list[str] | None,
    _option(
        "--require",
        "EXPR",
        "A condition such as 'recall>=0.9' or 'precision.low>0.8'; exit with 1 if it cannot be "
        "met. Repeatable.",
    ),
]

Format = Annotated[
    Literal["text", "json", "markdown", "csv"], typer.Option(help="How to print the result.")
]


def _known_language(code: str) -> str:
    if code != "en":  # refused before a long read
        from fourfold.render.language import language

        language(code)
    return code


Lang = Annotated[
    str,
    typer.Option(
        metavar="en|ar", callback=_known_language, help="The language: English or Arabic."
    ),
]
Html = Annotated[Path | None, _option("--html", "FILE", "Also write a page to send to someone.")]
Save = Annotated[Path | None, _option("--save", "FILE", "Save the state, for 'fourfold merge'.")]
