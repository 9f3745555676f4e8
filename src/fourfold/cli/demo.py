"""`fourfold demo`"""

from typing import Any

import click

from fourfold.base.phrases import phrase
from fourfold.cli import options
from fourfold.cli.output import check_outputs, show

LOWER_THRESHOLD = 0.3


@click.command()
@options.flags(options.output_file("--output", "Also write the data as CSV."), options.showing)
def demo(**flags: Any) -> None:
    """See a report on generated fraud scores."""
    from fourfold.evaluation.evaluate import evaluate
    from fourfold.files.demo import fraud_scores, write_csv
    from fourfold.render.formats import written
    from fourfold.render.trade_off import trade_off_section

    check_outputs(flags, [])
    data = fraud_scores()
    notes = [
        phrase("This data is generated, not real: made-up transactions and a made-up fraud model.")
    ]
    if output := flags["output"]:
        write_csv(data, output)
        notes.append(phrase("It is saved as {file}: try fourfold report on it.", file=str(output)))
    usual, lower = (
        evaluate("is_fraud", scores="fraud_probability", data=data, threshold=threshold)
        for threshold in (0.5, LOWER_THRESHOLD)
    )
    show(usual, flags, notes)
    if flags["format"] in ("text", "markdown"):
        section = written(trade_off_section(usual, lower), flags["format"], flags["lang"])
        print(f"\n{section}", flush=True)
