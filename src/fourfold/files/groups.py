"""Puts a large group of rows in the form that the evaluation takes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.errors import InputError, RowError, listing
from fourfold.base.types import Array
from fourfold.files.cells import NO_MARK, Cells, Codes, Marks
from fourfold.files.labelling import CaseError, Labelling, kind_of, labelling_for
from fourfold.files.pile import Pile
from fourfold.files.request import LabelCase
from fourfold.files.selection import Output
from fourfold.files.sieve import Sieve
from fourfold.files.spellings import EMPTY, Value
from fourfold.files.table import Place, Table, place_among
from fourfold.inputs.classes import for_predictions
from fourfold.inputs.columns import Column
from fourfold.inputs.factorize import codes_present
from fourfold.inputs.names import column_order
from fourfold.inputs.settings import read_settings

NO_ANSWER = "(empty)"


class Rows:
    """Rows ready for `evaluate`. In `options`, labels are typed as the file's are."""

    truth: Column
    models: dict[str, Output[Column]]
    weights: Column | None
    by: dict[str, Column]
    cluster: Column | None
    numbers: dict[str, Array]
    options: dict[str, Any]

    def __init__(self, sieve: Sieve, places: Sequence[Mapping[Table, Place]]) -> None:
        self._sieve, self._places = sieve, places

    def arguments(self) -> dict[str, Any]:
        """The keywords of `evaluate` and `update_state` that hold rows, for the first model."""
        model = next(iter(self.models.values()))
        others = {"weights": self.weights, "by": self.by or None, "cluster": self.cluster}
        given = {"truth": self.truth, **model._asdict(), **others}
        return {name: value for name, value in given.items() if value is not None}

    @contextmanager
    def faults_located(self, model: str | None = None) -> Iterator[None]:
        """Rewords a `RowError` with the file, line and column. By default, the first model's."""
        try:
            yield
        except RowError as error:
            sieve = self._sieve
            own = sieve.models[next(iter(sieve.models)) if model is None else model]
            roles = {"truth": sieve.truth, "weights": sieve.weights, "cluster": sieve.cluster}
            cells = (roles | own._asdict() | sieve.numbers).get(error.role)
            place = self.place(cells or sieve.truth, error.row, named=cells is not None)
            raise InputError(f"{place} has {error.found.rstrip(',')}. {error.advice}") from None

    def place(self, cells: Cells, row: int, named: bool = True) -> str:
        table, columns = cells.selection
        return place_among([own[table] for own in self._places], row, columns if named else ())


class Typing(NamedTuple):
    """The decisions that every group of one reading must share."""

    labels: str
    no_answer: tuple[Value, ...]
    groups: tuple[str, ...]


class Grouper:
    """Remembers the labels of earlier groups, so that a later one is typed with them in view."""

    def __init__(self, sieve: Sieve, options: Mapping[str, Any], case: LabelCase) -> None:
        self._sieve, self._options, self._case = sieve, options, case
        labelled = (sieve.truth, *sieve.preds, *sieve.by.values())
        self._seen: dict[Codes, set[int]] = {c: set() for c in labelled if isinstance(c, Codes)}

    def __call__(self, pile: Pile) -> tuple[Rows, Typing]:
        sieve, rows, arrays = self._sieve, Rows(self._sieve, pile.places), pile.arrays()
        for cells, seen in self._seen.items():
            seen.update(codes_present(arrays[cells], len(cells.spellings.texts)))
        labelling = self._labelling(rows, arrays)
        rows.options = labelling.options(self._options)
        if isinstance(sieve.truth, Marks):
            rows.options.pop("ignore", None)  # those rows are gone, and it names no column
            if rows.options.get("positive") == "1" and "1" not in sieve.truth.selection.columns:
                rows.options["positive"] = 1

        def column(cells: Cells | None, typing: Labelling = labelling) -> Any:
            if cells is None:
                return None
            if not isinstance(cells, Codes):
                return Column(arrays[cells], None, cells.names)
            return Column(
                arrays[cells], list(map(typing.label, cells.spellings.texts)), cells.names
            )

        rows.truth, rows.weights = column(sieve.truth), column(sieve.weights)
        rows.models = {name: Output(*map(column, own)) for name, own in sieve.models.items()}
        no_answer = self._count_as_wrong(rows, labelling) if sieve.counts["wrong"] else ()
        kinds = {name: kind_of(self._texts([cells])) for name, cells in sieve.by.items()}
        rows.by = {name: column(own, Labelling(kinds[name])) for name, own in sieve.by.items()}
        rows.cluster = column(sieve.cluster, Labelling("text"))
        rows.numbers = {name: arrays[cells] for name, cells in sieve.numbers.items()}
        return rows, Typing(labelling.kind, no_answer, tuple(kinds.values()))

    def words_among_numbers(self) -> list[str]:
        """True labels such as `NA` beside 0 and 1: classes, though they may not be meant so."""
        truth = self._texts([self._sieve.truth])
        words = [text for text in truth if kind_of([text]) == "text" and not text.isdecimal()]
        return words if 2 * len(words) < len(truth) else []

    def _texts(self, columns: Sequence[Cells]) -> list[str]:
        return [
            cells.spellings.texts[code]
            for cells in columns
            if isinstance(cells, Codes)
            for code in sorted(self._seen[cells] - {EMPTY})
        ]

    def _labelling(self, rows: Rows, arrays: Mapping[Cells, Array]) -> Labelling:
        sieve = self._sieve

        def place_of(text: str, columns: Sequence[Cells]) -> str:
            for cells in columns:
                if isinstance(cells, Codes) and text in cells.spellings.texts:
                    found = arrays[cells] == cells.spellings.texts.index(text)
                    if found.any():
                        return rows.place(cells, int(found.argmax()))
            return columns[0].selection.table.name

        truth, pred = self._texts([sieve.truth]), self._texts(sieve.preds)
        if isinstance(sieve.truth, Marks):
            if sieve.truth.names:
                return Labelling("text")  # the classes are the columns' names
            return Labelling(kind_of(self._options.get("labels") or ()))
        table, (name,) = sieve.truth.selection
        headers = {own.selection.columns[0] for own in sieve.preds if own.selection.table is table}
        if name in truth and headers.intersection(pred) and table.named:
            raise InputError(
                f"{place_of(name, [sieve.truth])} repeats the header. Delete that line."
            )
        try:
            labelling = labelling_for(truth, pred, self._options.get("labels") or (), self._case)
        except CaseError as error:
            earlier, later = error.args
            raise InputError(
                f"{place_of(later, [sieve.truth, *sieve.preds])} has {later!r}, which differs from "
                f"{earlier!r} only by case. Mend it, or say whether they are one class "
                "(--label-case merge) or two (--label-case keep)."
            ) from None
        alike = not set(map(labelling.label, truth)).isdisjoint(map(labelling.label, pred))
        if pred and not alike and (kind_of(truth) == "text") != (kind_of(pred) == "text"):
            raise InputError(
                f"The truth has labels like {listing(truth, 3)} but the predictions have labels "
                f"like {listing(pred, 3)}, so they could never match. Write both the same way."
            )
        return labelling

    def _count_as_wrong(self, rows: Rows, labelling: Labelling) -> tuple[Value, ...]:
        """Fills each empty prediction: with the other class of two, or else a label of its own."""
        sieve, wrong = self._sieve, ()
        if isinstance(sieve.truth, Codes):
            seen: Any = set(map(labelling.label, self._texts([sieve.truth, *sieve.preds])))
            wrong = _wrong_answers(seen, rows.options)
        for name, model in rows.models.items():
            if model.pred is None:
                continue
            values, categories = model.pred.values, model.pred.categories
            if categories is None:
                pred = model.pred.holding(_opposite_marks(model.pred, rows.truth))
            elif len(wrong) == 2:
                is_second = np.array([own == wrong[1] for own in rows.truth.categories or ()])
                filled = len(categories) + (~is_second).astype(np.uint32)[rows.truth.values]
                values = np.where(values == EMPTY, filled, values)
                pred = Column(values, [*categories, *wrong], model.pred.names)
            elif model.scores is not None:
                raise InputError(
                    "--missing wrong makes an empty prediction a label of its own, and the scores "
                    "have no column for it. Give --pred without --score, or use --missing drop."
                )
            else:
                pred = model.pred._replace(categories=[*(wrong or [NO_ANSWER]), *categories[1:]])
            rows.models[name] = model._replace(pred=pred)
        return wrong


def _wrong_answers(seen: set[Any], options: Mapping[str, Any]) -> tuple[Any, ...]:
    """A binary task's two classes, or else one label that no class has."""
    if any(isinstance(label, str) for label in seen) != all(
        isinstance(label, str) for label in seen
    ):
        return (NO_ANSWER,)
    classes = for_predictions(seen, read_settings(options))
    if classes.task == "binary":
        return classes.labels
    lowest = min(classes.labels)
    return (NO_ANSWER,) if isinstance(lowest, str) else (min(lowest, 0) - 1,)


def _opposite_marks(pred: Column, truth: Column) -> Array:
    if pred.values.shape != truth.values.shape:
        return pred.values  # the evaluation says what is wrong with the shapes
    order = pred.names and column_order(truth.names, pred.names)
    marks = truth.values[:, order] if order else truth.values
    return np.where(pred.values == NO_MARK, 1 - marks, pred.values)
