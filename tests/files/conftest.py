import pytest
from cli.running import cli  # noqa: F401 - a fixture

from fourfold.files import arrays, pile, text_blocks


@pytest.fixture
def small_chunks(monkeypatch):
    """Makes a few dozen rows span many chunks."""
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 200)
    monkeypatch.setattr(text_blocks, "SAMPLE_ROWS", 60)
    monkeypatch.setattr(arrays, "CHUNK_CELLS", 60)


@pytest.fixture
def small_groups(small_chunks, monkeypatch):
    """Makes a hundred rows span several updates of the accumulator."""
    monkeypatch.setattr(pile, "FULL_BYTES", 150)
