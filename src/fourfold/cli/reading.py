"""From a command's flags to a reader of its files."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from fourfold.base.errors import InputError
from fourfold.cli.output import check_outputs
from fourfold.cli.progress import progress_bar
from fourfold.files.request import Request

if TYPE_CHECKING:
    from fourfold.files.reader import Reader


@contextmanager
def reading(flags: Mapping[str, Any], **request: Any) -> Iterator["Reader"]:
    """`flags` are a command's; `request` sets further fields of `Request`.

    A flag counts if it is named as a field of `Request` or as an option of `evaluate`.
    """
    from fourfold.files.reader import open_reader
    from fourfold.formulas.requirements import read_requirements

    read_requirements(flags.get("require"))  # a slip is reported before a long read
    fields = _given(flags, Request._fields)
    if not fields.get("files"):
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Give a file of predictions, or pipe one in. See --help.")
        fields["files"] = ["-"]
    options = evaluation_options(flags)
    asked = Request(**fields | request)
    with progress_bar() as progress, open_reader(asked, options, progress) as reader:
        check_outputs(flags, reader.paths)
        yield reader


def evaluation_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `evaluate` among the flags. Labels in them are still text."""
    from fourfold.formulas.catalogue import lookup
    from fourfold.inputs.settings import Settings

    options = _given(flags, Settings._fields)
    if len(options.get("labels", ())) == 1:
        options["labels"] = listed(options["labels"])  # repeating the flag allows a comma in one
    if "metrics" in options:
        options["metrics"] = listed(options["metrics"])
        for name in options["metrics"]:
            lookup(name)  # a slip is reported before a long read
    for name in options.keys() & {"threshold", "logit_threshold"}:
        options[name] = _thresholds(options[name])
    return options


def _given(flags: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: flags[name] for name in names if flags.get(name) not in (None, ())}


def listed(repeats: Sequence[str]) -> list[str]:
    """The values of a flag that takes comma lists."""
    return [value.strip() for typed in repeats for value in typed.split(",")]


def _thresholds(repeats: Sequence[str]) -> float | list[float] | dict[str, float]:
    entries = [
        entry
        for typed in repeats
        for entry in ([typed] if typed.count("=") == 1 else listed([typed]))
    ]
    try:
        if not any("=" in entry for entry in entries):
            return float(entries[0]) if len(entries) == 1 else [float(own) for own in entries]
        by_name = {name: float(own) for name, own in (entry.rsplit("=", 1) for entry in entries)}
    except ValueError:
        raise InputError(
            f"--threshold takes a number such as 0.3, or NAME=T for each name, not "
            f"{' '.join(repeats)!r}."
        ) from None
    if len(by_name) < len(entries):
        raise InputError(f"--threshold names one label or model twice: {' '.join(repeats)!r}.")
    return by_name
