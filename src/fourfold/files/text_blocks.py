"""Cuts a text file into blocks of whole lines, and parses several blocks at once."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO, TypeVar

import numpy as np

from fourfold.base.blocks import thread_count
from fourfold.files.sources import Source
from fourfold.files.spellings import PADDING
from fourfold.files.table import SAMPLE_ROWS

T = TypeVar("T")

BLOCK_BYTES = 1 << 22
_SAMPLE_LETTERS = 1 << 18
_FEWEST_SAMPLE_LINES = 50


def first_lines(source: Source) -> list[str]:
    """With their own line ends."""
    with source.text(newline="") as text:
        lines = list(islice(text, _FEWEST_SAMPLE_LINES))
        lines += text.readlines(_SAMPLE_LETTERS)[: SAMPLE_ROWS - len(lines)]
    if lines and "\0" in lines[0]:  # UTF-16 without its mark
        raise source.not_text()
    return [lines[0].removeprefix("\ufeff"), *lines[1:]] if lines else []


def is_blank(text: str) -> bool:
    return not text.strip(PADDING)


def count(block: bytes, letter: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(letter)))


def decoded(block: bytes, source: Source) -> str:
    try:
        return block.decode("utf-8-sig")
    except UnicodeError:
        raise source.not_text() from None


def parsed_blocks(
    source: Source, parse: Callable[[bytes], T], skip: int = 0, quoted: bool = False
) -> Iterator[tuple[T, float]]:
    """`parse` of each block of UTF-8 after `skip` lines, with the share of the file read."""
    blocks = _blocks(source, skip, quoted)
    first = list(islice(blocks, 2))
    if len(first) < 2:
        yield from ((parse(block), done) for block, done in first)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = thread_count(BLOCK_BYTES)
    running: deque[tuple[Future[T], float]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block, done in chain(first, blocks):
            running.append((pool.submit(parse, block), done))
            if len(running) > threads:
                parsed, done = running.popleft()
                yield parsed.result(), done
        yield from ((parsed.result(), done) for parsed, done in running)


def _blocks(source: Source, skip: int, quoted: bool) -> Iterator[tuple[bytes, float]]:
    size = source.path.stat().st_size
    # polars takes only UTF-8 with \n or \r\n. All else goes through Python's text layer.
    as_it_is = not (source.encoding or source.decompressor()) and not any(
        line.endswith("\r") for line in first_lines(source)
    )
    with source.opened() if as_it_is else source.text() as file:

        def line() -> bytes:
            read = file.readline()
            return read.encode() if isinstance(read, str) else read

        for _ in range(skip):
            line()
        while block := (
            _lines_in_place(file, size) if as_it_is else file.read(BLOCK_BYTES).encode() + line()  # type: ignore[arg-type,union-attr]
        ):
            if quoted and b'"' in block and count(block, '"') % 2:
                block += _rest_of_quote(line)
            yield block, os.lseek(file.fileno(), 0, os.SEEK_CUR) / size


def _lines_in_place(file: IO[bytes], size: int) -> bytes:
    """Finding the end first saves joining two pieces, which costs six times the read."""
    start = file.tell()
    file.seek(min(start + BLOCK_BYTES, size))
    file.readline()
    end = file.tell()
    file.seek(start)
    return file.read(max(end - start, 0))


def _rest_of_quote(line: Callable[[], bytes]) -> bytes:
    """The lines that finish a quoted cell. A lone inch mark never closes, so there is a limit."""
    rest = bytearray()
    while len(rest) < max(BLOCK_BYTES, 1 << 20) and (read := line()):
        rest += read
        if read.count(b'"') % 2:
            break
    return bytes(rest)
