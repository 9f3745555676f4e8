"""Finds the files, and opens them as bytes or as text."""

import glob
import io
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, NamedTuple

from fourfold.base.errors import InputError, suggestion

_STARTS = {"gzip": b"\x1f\x8b", "lzma": b"\xfd7zXZ\x00", "bz2": b"BZh[1-9]1AY"}


class Source(NamedTuple):
    """A local file that can be read more than once."""

    name: str
    path: Path
    encoding: str | None = None

    def decompressor(self) -> str | None:
        with self.path.open("rb") as file:
            start = file.read(8)
        return next((module for module, magic in _STARTS.items() if re.match(magic, start)), None)

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """The bytes, decompressed."""
        module = self.decompressor()
        if module is None:
            with self.path.open("rb") as file:
                yield file
            return
        from lzma import LZMAError
        from zlib import error as zlib_error

        try:
            with import_module(module).open(self.path) as file:
                yield file
        except (EOFError, OSError, LZMAError, zlib_error) as error:
            raise InputError(f"{self.name} is damaged or cut off: {error}.") from None

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[io.TextIOWrapper]:
        with self.opened() as file:
            try:
                with io.TextIOWrapper(file, self.encoding or "utf-8", newline=newline) as text:
                    if text.read(1) != "\ufeff":  # a byte-order mark is skipped
                        text.seek(0)
                    yield text
            except UnicodeError:
                raise self.not_text() from None

    def not_text(self) -> InputError:
        return InputError(
            f"{self.name} is not {self.encoding or 'UTF-8'} text. Give its encoding with "
            "--encoding, such as utf-16, cp1252 (Western European) or cp1256 (Arabic)."
        )

    def decompressed(self, cleanup: ExitStack) -> "Source":
        """For formats that are read out of order."""
        if self.decompressor() is None:
            return self
        with self.opened() as file:
            return self._replace(path=_temporary_copy(file, cleanup))


def find_sources(names: Sequence[str], encoding: str | None, cleanup: ExitStack) -> list[Source]:
    """The files that `names` stand for. `-` is standard input, and `*` asks for a pattern."""
    sources: dict[Path, Source] = {}
    for name in (match for typed in names for match in _matches(typed)):
        path = Path(name).resolve()
        if path in sources:
            raise InputError(f"{name} is given twice, so its rows would count twice.")
        if name == "-":
            source = Source("standard input", _temporary_copy(sys.stdin.buffer, cleanup), encoding)
        elif path.is_dir():
            pattern = os.path.join(name, "*.csv")
            raise InputError(f"{name} is a folder. Name the files in it, as in {pattern!r}.")
        elif path.is_file():
            source = Source(name, path, encoding)
        else:
            with open(name, "rb") as pipe:
                source = Source(name, _temporary_copy(pipe, cleanup), encoding)
        sources[path] = source
    return list(sources.values())


def _matches(name: str) -> list[str]:
    if name == "-" or os.path.exists(name):
        return [name]
    if "://" in name:
        raise InputError(f"{name} is an address, and only local files are read. Download it first.")
    if "*" in name:
        if found := glob.glob(glob.escape(name).replace("[*]", "*"), recursive=True):
            return sorted(found)
        raise InputError(f"No file matches {name}.")
    beside = glob.glob(os.path.join(glob.escape(os.path.dirname(name)), "*"))
    raise InputError(f"There is no file {name}.{suggestion(name, beside)}")


def _temporary_copy(stream: IO[bytes], cleanup: ExitStack) -> Path:
    from tempfile import TemporaryDirectory

    path = Path(cleanup.enter_context(TemporaryDirectory(prefix="fourfold-"))) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path
