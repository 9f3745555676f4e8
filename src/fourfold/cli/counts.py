"""`--counts tp=40,fp=10,fn=10,tn=9940`"""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fourfold.base.errors import InputError
from fourfold.cli.reading import evaluation_options

if TYPE_CHECKING:
    from fourfold.evaluation.report import Report

# Published tables write 9,940.
_CELL = r"(?i)\s*(tp|fp|fn|tn)\s*=\s*(\d{1,3}(?:,\d{3})+|\d+)\s*(?:[,;]|$|(?=[tf]))"
_NEED_ROWS = ("files", "truth", "pred", "score", "weight", "by", "cluster", "where", "save")


def report_of_counts(flags: Mapping[str, Any]) -> "Report":
    from fourfold.evaluation.from_counts import from_counts

    if extra := [name for name in _NEED_ROWS if flags.get(name)]:
        given = "a file" if extra[0] == "files" else f"--{extra[0]}"
        raise InputError(f"--counts stands in for the rows, so it cannot go with {given}.")
    typed = flags["counts"]
    cells = re.findall(_CELL, typed)
    counts: dict[str, Any] = {name.lower(): int(count.replace(",", "")) for name, count in cells}
    if len(counts) != 4 or len(cells) != 4 or re.sub(_CELL, "", typed):
        raise InputError(
            f"--counts takes four whole numbers, as in tp=40,fp=10,fn=10,tn=9940, not {typed!r}."
        )
    options = evaluation_options(flags)
    if options.get("positive") in ("0", "1") and "labels" not in options:
        options["positive"] = int(options["positive"])
    return from_counts(**counts, **options)
