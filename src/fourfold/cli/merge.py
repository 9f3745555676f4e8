"""`fourfold merge`"""

from pathlib import Path
from typing import Annotated

import typer

from fourfold.base.errors import InputError
from fourfold.base.phrases import phrase
from fourfold.cli import options
from fourfold.cli.output import check_outputs, show

States = Annotated[
    list[Path],
    typer.Argument(metavar="STATE...", help="Files from 'report --save' or Accumulator.save."),
]


def merge(
    states: States,
    require: options.Require = None,
    format: options.Format = "text",
    html: options.Html = None,
    lang: options.Lang = "en",
    save: options.Save = None,
) -> None:
    """Report on the rows of several saved states together."""
    from fourfold.evaluation.accumulator import Accumulator

    check_outputs([save, html], states)
    if len({state.resolve() for state in states}) < len(states):
        raise InputError("A state is given twice, so its rows would count twice.")
    merged = Accumulator.load(states[0])
    for state in states[1:]:
        other = Accumulator.load(state)
        try:
            merged.merge_state(other)
        except InputError as error:
            raise InputError(f"{state} does not fit with {states[0]}. {error}") from None
    result = merged.result()
    if save:
        merged.save(save)
    show(
        result,
        format,
        [phrase("Saved states merged: {count:,}.", count=len(states))],
        require,
        lang,
        html,
    )
