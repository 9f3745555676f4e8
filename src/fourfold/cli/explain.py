"""`fourfold explain`"""

import click

from fourfold.cli import options


@click.command()
@click.argument("subject", required=False, metavar="[METRIC]")
@options.flags(options.choice("--format", ("text", "markdown"), "How to print it."), options.lang)
def explain(subject: str | None, format: str, lang: str) -> None:
    """Say what a metric means, or how to choose one.

    METRIC is one such as recall or f1_macro, or a topic: confusion, threshold, averages or
    mistakes.
    """
    from fourfold.render.formats import written
    from fourfold.render.guide import explained

    print(written(explained(subject), format, lang), flush=True)
