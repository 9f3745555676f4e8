"""Says which files and columns were used, and which rows were not."""

from collections.abc import Mapping, Sequence

from fourfold.base.errors import listing
from fourfold.files.roles import Roles
from fourfold.files.selection import Selection
from fourfold.files.table import Table
from fourfold.files.usual_names import words

_LEFT_OUT = {
    "where": "by --where",
    "ignore": "by --ignore",
    "drop": "for an empty or non-numeric cell (--missing drop)",
}
_SAMPLING_WEIGHTS = (("sample", "weight"), ("sample", "weights"))


def notes_on(
    tables: Sequence[Table],
    shards: int,
    keys: Sequence[Selection],
    roles: Roles,
    counts: Mapping[str, int],
    odd_labels: Sequence[str],
) -> list[str]:
    main = tables[0]
    files = main.name + (f" and {counted(shards, 'more file')}" if shards else "")
    columns = "; ".join(
        f"{noun} {listing(own.columns, 4)}" + ("" if own.table is main else f" in {own.table.name}")
        for noun, own in roles.described()
    )
    paired = f"; rows paired by {repr(keys[0].columns[0]) if keys else 'position'}"
    notes = [f"{files}: {columns}{paired if len(tables) > 1 else ''}."]
    for table in tables:
        if above := table.lines_above_header:
            notes.append(f"Skipped {counted(above, table.unit)} above the header of {table.name}.")
    unused = [name for name in main.columns if words(name) in _SAMPLING_WEIGHTS]
    if unused and roles.weight is None:
        notes.append(f"{unused[0]!r} was not used: --weight would apply it.")
    if odd_labels:
        notes.append(
            f"The true labels are numbers, except {listing(odd_labels, 3)}. Such text is a class "
            "too: if it means that the truth is unknown, leave its rows out with --ignore."
        )
    if counts["wrong"]:
        notes.append(f"Counted {counted(counts['wrong'], 'empty prediction')} as wrong.")
    left_out = [
        f"{counted(counts[why], 'row')} {by}" for why, by in _LEFT_OUT.items() if counts[why]
    ]
    if left_out:
        notes.append(f"Left out {' and '.join(left_out)}, of {counts['read']:,}.")
    return notes


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
