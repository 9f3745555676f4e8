"""Which class a column is named after: `cat`, `prob_cat` and `.pred_cat` all name `cat`."""

import re
from collections.abc import Iterable, Sequence

from fourfold.base.errors import InputError, listing
from fourfold.base.types import Label

# Only these words are dropped, so that `not_fraud` is never read as `fraud`.
_WORD = r"(?:y|p|prob|proba|probability|score|logit|pred|predicted|true|actual|class|label)s?"
_AROUND = rf"(?i)\.?(?:{_WORD}[ _.(\[:=-]+)*(?P<name>.+?)[)\]]?(?:[ _.-]+{_WORD})*"


def bare_name(column: str) -> str:
    match = re.fullmatch(_AROUND, column)
    return match["name"] if match else column


def classes_named(columns: Sequence[str], classes: Iterable[Label]) -> list[Label | None]:
    """The class that each column is named after, or None."""
    exact = {str(label): label for label in classes}
    loose: dict[str, Label | None] = {}
    for text, label in exact.items():
        key = bare_name(text).casefold()
        loose[key] = None if key in loose else label
    return [exact.get(name, loose.get(bare_name(name).casefold())) for name in columns]


def is_numbered(column: str) -> bool:
    """Whether the name may only count columns, as `score_1` can."""
    return bare_name(column).isdecimal()


def column_order(columns: Sequence[str] | None, classes: Sequence[Label]) -> list[int] | None:
    """The column of each class, or None where the columns simply follow the classes."""
    if columns is None:
        return None
    named = classes_named(columns, classes)
    if set(named) == set(classes):
        column_of = {label: column for column, label in enumerate(named)}
        return None if named == list(classes) else [column_of[label] for label in classes]
    for name, label, expected in zip(columns, named, classes, strict=True):
        if label not in (None, expected) and not is_numbered(name):
            raise InputError(
                f"Only some of the columns {listing(columns)} are named after "
                f"{listing(classes)}, and {name!r} stands in the place of {expected!r}. "
                "Rename the columns, or put them in that order."
            )
    return None
