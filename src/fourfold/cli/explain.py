"""`fourfold explain`"""

from typing import Annotated, Literal

import typer

from fourfold.cli import options

Subject = Annotated[
    str | None,
    typer.Argument(
        metavar="[METRIC]",
        help="A metric, such as recall or f1_macro, or a topic: confusion, threshold, averages or "
        "mistakes.",
        show_default=False,
    ),
]


def explain(
    subject: Subject = None,
    format: Annotated[Literal["text", "markdown"], typer.Option(help="How to print it.")] = "text",
    lang: options.Lang = "en",
) -> None:
    """Say what a metric means, or how to choose one."""
    from fourfold.render.formats import written
    from fourfold.render.guide import explained

    print(written(explained(subject), format, lang), flush=True)
