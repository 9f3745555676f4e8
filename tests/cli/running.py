"""Runs the command line in this process, in a folder of its own."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from fourfold.cli.main import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class CommandLine:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *self._capsys.readouterr())

    def write(self, content, name="rows.csv"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def report(self, *arguments):
        """The JSON of a report that must succeed. Its notes are left in `notes`."""
        status, out, err = self("report", *arguments, "--format", "json")
        assert status == 0, err
        self.notes = " ".join(err.split())
        return json.loads(out, parse_constant=pytest.fail)

    def report_on(self, content, *flags):
        return self.report(self.write(content), *flags)

    def refusal(self, *arguments):
        """The message of a report that must fail."""
        status, out, err = self("report", *arguments)
        assert (status, out) == (2, "")
        return err.strip().removeprefix("Error: ")

    def refusal_of(self, content, *flags):
        return self.refusal(self.write(content), *flags)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return CommandLine(capsys)


def table(separator=",", **columns):
    """CSV text with these columns."""
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def value(report, metric):
    return report["metrics"][metric]["value"]
