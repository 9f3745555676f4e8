"""Compares two reports in full: floats to rounding, and everything else exactly."""

import pytest


def assert_same_report(report, expected):
    own, wanted = (dict(_leaves(one.to_dict())) for one in (report, expected))
    assert list(map(type, own.values())) == list(map(type, wanted.values()))
    assert own == {
        path: pytest.approx(value, rel=1e-9, abs=1e-11) if isinstance(value, float) else value
        for path, value in wanted.items()
    }


def _leaves(value, path=""):
    if not isinstance(value, dict | list):
        yield path, value
        return
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(inner, f"{path}/{key}")
