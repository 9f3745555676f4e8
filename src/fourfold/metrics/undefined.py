"""Warnings that point at the caller's line, and that scikit-learn's filters also catch."""

import sys
import warnings
from functools import cache
from typing import Any

# NumPy is here for the frame that `np.errstate` adds as a decorator.
_INNER_MODULES = ("fourfold.", "numpy.")


class UndefinedMetricWarning(UserWarning):
    """A metric has no value on these rows, so a stand-in was returned."""

    __module__ = "fourfold.metrics"

    def __reduce__(self) -> tuple[Any, ...]:
        return _undefined_warning, self.args  # a joined class has no name to be imported by


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_INNER_MODULES):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    warn(message, _category())


def _undefined_warning(*arguments: Any) -> Warning:
    return _category()(*arguments)


def _category() -> type[Warning]:
    # A program can only be filtering scikit-learn's class if it has imported it.
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", UserWarning)
    return UndefinedMetricWarning if issubclass(UndefinedMetricWarning, theirs) else _joined(theirs)


@cache
def _joined(theirs: type) -> type[Warning]:
    bases = (UndefinedMetricWarning, theirs)
    return type("UndefinedMetricWarning", bases, {"__module__": "fourfold.metrics"})
