"""Parquet and `.npy`: files whose columns have types."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from fourfold.base.errors import InputError
from fourfold.files.header import column_names
from fourfold.files.numbers import as_lists
from fourfold.files.sources import Source
from fourfold.files.table import SAMPLE_ROWS, Chunk, Place, Table, Wanted

CHUNK_CELLS = 1 << 21


class _ArrayTable(Table):
    def __init__(self, name: str) -> None:
        self.name, self._rows = name, 0
        self._samples: dict[str, pl.Series] = {}

    @abstractmethod
    def _read(self, columns: list[str], rows: range) -> list[pl.Series]: ...

    def sample(self, column: str) -> pl.Series:
        if column not in self._samples:
            (self._samples[column],) = self._read([column], range(min(SAMPLE_ROWS, self._rows)))
        return self._samples[column]

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        first = self._read(list(wanted), range(min(1, self._rows)))
        width = sum(len(as_lists(one).explode()) if one.dtype.is_nested() else 1 for one in first)
        step = max(CHUNK_CELLS // max(width, 1), 1)
        for start in range(0, self._rows, step):
            rows = range(start, min(start + step, self._rows))
            columns = dict(zip(wanted, self._read(list(wanted), rows), strict=True))
            place = Place(self, range(rows.start + 1, rows.stop + 1))
            yield Chunk(place, columns, rows.stop / self._rows)


class ParquetTable(_ArrayTable):
    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        with self._reading():
            self._scan = pl.scan_parquet(source.path, glob=False, hive_partitioning=False)
            selectors = []
            for position, (name, kind) in enumerate(self._scan.collect_schema().items()):
                if isinstance(kind, pl.Struct):
                    for at, field in enumerate(kind.fields):
                        selectors.append((f"{name}.{field.name}", pl.nth(position).struct[at]))
                else:
                    selectors.append((name, pl.nth(position)))
            self._rows = self._scan.select(pl.len()).collect().item()
        self.columns = column_names([name for name, _ in selectors])
        self._selectors = dict(zip(self.columns, (own for _, own in selectors), strict=True))

    def _read(self, columns: list[str], rows: range) -> list[pl.Series]:
        chosen = [self._selectors[name].alias(str(at)) for at, name in enumerate(columns)]
        with self._reading():
            return self._scan.slice(rows.start, len(rows)).select(chosen).collect().get_columns()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{self.name} cannot be read as Parquet: {cause}") from None


class NpyTable(_ArrayTable):
    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        try:
            self._array = array = np.load(source.path, mmap_mode="r", allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise InputError(
                f"{self.name} cannot be read as an array: {error}. It must be whole, and hold "
                "numbers or text: Python objects need pickle, which is never loaded."
            ) from None
        fields = array.dtype.names
        kinds = {array.dtype[field].base.kind for field in fields or ()} or {array.dtype.kind}
        if not (1 <= array.ndim <= (1 if fields else 2) and kinds <= set("biufUS")):
            raise InputError(
                f"{self.name} holds {array.dtype} in the shape {array.shape}. Save real numbers or "
                "text, with a row for each example and at most one more axis."
            )
        self._rows, self.named = len(array), fields is not None
        self.columns = fields or tuple(map(str, range(array.shape[1] if array.ndim == 2 else 1)))

    def _read(self, columns: list[str], rows: range) -> list[pl.Series]:
        part = self._array[rows.start : rows.stop]
        if not self.named and part.ndim == 1:
            part = part[:, None]
        arrays = (part[name] if self.named else part[:, int(name)] for name in columns)
        return [pl.Series(np.array(one, one.dtype.newbyteorder("="))) for one in arrays]
