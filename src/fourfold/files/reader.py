"""The entry point: from a request to rows, or to an accumulator that has seen them all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from fourfold.base.errors import InputError, listing
from fourfold.evaluation.accumulator import Accumulator
from fourfold.files.formats import format_of, open_table
from fourfold.files.groups import Grouper, Rows, Typing
from fourfold.files.joins import find_keys, joined
from fourfold.files.notes import notes_on
from fourfold.files.pile import Pile
from fourfold.files.request import Request
from fourfold.files.roles import assign_roles
from fourfold.files.selection import select_one
from fourfold.files.sieve import Sieve
from fourfold.files.sources import Source, find_sources
from fourfold.files.table import Aligned, Chunk, Table


@contextmanager
def open_reader(
    request: Request,
    options: Mapping[str, Any],
    progress: Callable[[float], None] = lambda done: None,
) -> Iterator["Reader"]:
    """`options` are those of `evaluate`, with `positive`, `labels` and `ignore` still as text."""
    with ExitStack() as cleanup:
        yield Reader(request, options, progress, cleanup)


class Reader:
    def __init__(
        self,
        request: Request,
        options: Mapping[str, Any],
        progress: Callable[[float], None],
        cleanup: ExitStack,
    ) -> None:
        self._request, self._progress, self._cleanup = request, progress, cleanup
        sources = find_sources(request.files, request.encoding, cleanup)
        truth_source = self._truth_source(sources)
        self.paths: list[Path] = [own.path for own in (*sources, truth_source) if own]
        truth_sheet, sheet = request.truth_sheet, request.sheet
        if truth_source and truth_sheet is None and format_of(sources[0]) != "workbook":
            truth_sheet, sheet = sheet, None
        self._sheet, self._shards = sheet, [] if request.compare else sources[1:]
        tables = [self._open(own, sheet) for own in sources[: len(sources) - len(self._shards)]]
        truth_table = truth_source and self._open(truth_source, truth_sheet)
        self._tables = [*tables, truth_table] if truth_table else tables
        self._keys = find_keys(self._tables, request.on)
        cut_scores = any(options.get(own) is not None for own in ("threshold", "logit_threshold"))
        self._roles = assign_roles(request, tables, truth_table, self._keys, cut_scores)
        self._sieve = Sieve(self._roles, request.missing, options)
        self._grouper = Grouper(self._sieve, options, request.label_case)

    def accumulate(self) -> Accumulator:
        """Stream every row through an accumulator, in bounded memory."""
        while True:
            accumulator, first = None, None
            for rows, typing in self._groups(bounded=True):
                if accumulator is None:
                    accumulator, first = Accumulator(**rows.options), typing
                elif typing != first:
                    break  # say, the first text among numbers: the earlier rows are read again
                with rows.faults_located():
                    accumulator.update_state(**rows.arguments())
                del rows
            else:
                assert accumulator is not None
                return accumulator

    def whole(self) -> Rows:
        """Every row at once."""
        ((rows, _),) = self._groups(bounded=False)
        return rows

    def notes(self) -> list[str]:
        """Sentences on what was read and what was left out. Call it after reading."""
        counts, odd_labels = self._sieve.counts, self._grouper.words_among_numbers()
        return notes_on(
            self._tables, len(self._shards), self._keys, self._roles, counts, odd_labels
        )

    def _truth_source(self, sources: Sequence[Source]) -> Source | None:
        request = self._request
        if request.truth_file is None:
            return None
        if request.truth_file == "-" and "-" in request.files:
            raise InputError("Standard input can be only one of the files.")
        found = find_sources([request.truth_file], request.encoding, self._cleanup)
        if len(found) > 1:
            raise InputError(
                f"--truth-file takes one file, not {listing([s.name for s in found])}."
            )
        if found[0].path in [own.path for own in sources] and request.truth_sheet is None:
            raise InputError(f"{found[0].name} is given both as predictions and as --truth-file.")
        return found[0]

    def _open(self, source: Source, sheet: str | None) -> Table:
        request = self._request
        typed = (*request.truth, *request.pred, *request.score, request.on or "")
        asked = {part for name in typed for part in (name, *name.split(",")) if part}
        table = open_table(source, sheet, asked, self._cleanup)
        if source not in self._shards and not (
            table.columns and len(table.sample(table.columns[0]))
        ):
            raise _no_rows(table)
        return table

    def _groups(self, bounded: bool) -> Iterator[tuple[Rows, Typing]]:
        self._sieve.counts.clear()
        pile = Pile()
        for piece in filter(None, map(self._sieve, self._aligned())):
            if bounded and pile.is_full():
                yield self._grouper(pile)
                pile = Pile()
            pile.add(piece)
        if not pile.rows:
            raise self._none_counts()
        yield self._grouper(pile)

    def _aligned(self) -> Iterator[Aligned]:
        main, *others = self._tables
        wanted = {table: self._sieve.wanted(table) for table in self._tables}
        if not others:
            return ({main: chunk} for chunk in self._chunks(main, wanted[main]))
        read = wanted | {table: wanted[table] | {key: False} for table, (key,) in self._keys}
        chunks = {main: self._chunks(main, read[main])} | {t: t.chunks(read[t]) for t in others}
        return joined(chunks, wanted, self._keys, self._roles.conditions)

    def _chunks(self, main: Table, wanted: Mapping[str, bool]) -> Iterator[Chunk]:
        """Those of every file in turn, with the columns named as in the first."""
        for position, shard in enumerate([None, *self._shards]):
            table, own = main, {name: name for name in wanted}
            if shard is not None:
                table = self._open(shard, self._sheet)
                own = {name: select_one([table], name, main.name).columns[0] for name in wanted}
            for chunk in table.chunks({own[name]: wanted[name] for name in wanted}):
                self._progress((position + chunk.done) / (1 + len(self._shards)))
                if chunk.rows:
                    yield chunk._replace(
                        columns={name: chunk.columns[own[name]] for name in wanted}
                    )

    def _none_counts(self) -> InputError:
        counts, conditions = self._sieve.counts, self._roles.conditions
        if not counts["read"]:
            return _no_rows(self._tables[0])
        if counts["where"] == counts["read"]:
            seen = "; ".join(condition.values_seen() for condition in conditions)
            return InputError(f"No row meets --where {' and '.join(self._request.where)}: {seen}.")
        return InputError(f"No row is left to evaluate. {self.notes()[-1]}")


def _no_rows(table: Table) -> InputError:
    header = f"a header ({listing(table.columns)}) but " if table.columns else ""
    return InputError(f"{table.name} has {header}no rows. Check the step that wrote it.")
