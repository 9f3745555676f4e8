"""Seeded inputs, and the comparison with scikit-learn that most of these tests make."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import exceptions
from sklearn import metrics as sklearn

from fourfold import metrics

NAMES = ["", "ant", "bee", "cricket", "dragonfly", "éphémère", "firefly"]


class Draw:
    """Small random inputs, so that ties, absent classes and empty cells are common."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.rows = self.one_of(2, 3, 5, 12, 40, 700)
        self.spelling = self.one_of(
            range(7),
            range(7),
            range(-1, 13, 2),
            [10**n for n in range(7)],
            [float(n) for n in range(7)],
            NAMES,
        )

    def one_of(self, *choices):
        return choices[self.random.integers(len(choices))]

    def codes(self, classes, every=False):
        """If `every`, each class gets a row as far as the rows go."""
        shares = self.random.dirichlet(np.ones(classes))
        codes = self.random.choice(classes, self.rows, p=shares)
        if every:
            codes[:classes] = np.arange(classes)[: self.rows]
        return self.random.permutation(codes)

    def spelled(self, codes):
        return [self.spelling[code] for code in codes]

    def column(self, values):
        hold = self.one_of(list, np.array, np.array, pd.Series, lambda v: np.array(v)[:, None])
        return hold(values)

    def labels(self, classes, every=False):
        return self.column(self.spelled(self.codes(classes, every)))

    def some_labels(self, classes):
        """None, or a shuffled subset that may hold a class that has no row."""
        chosen = self.random.permutation(classes + 1)[: self.random.integers(1, classes + 2)]
        return self.one_of(None, self.spelled(chosen))

    def marks(self, width):
        chance = self.one_of(0.1, 0.5, 0.9)
        return (self.random.random((self.rows, width)) < chance).astype(self.one_of(int, bool))

    def maybe_sparse(self, marks):
        return self.one_of(np.array, np.array, sparse.csr_array, sparse.csc_matrix)(marks)

    def scores(self, *width):
        shape = (self.rows, *width)
        return self.one_of(
            self.random.random(shape),
            self.random.normal(size=shape),
            self.random.normal(size=shape).round(),
            self.random.random(shape).round(1).astype(np.float32),
            self.random.integers(-2, 3, shape),
        )

    def probabilities(self, classes):
        odds = self.random.integers(0, self.one_of(3, 1000), (self.rows, classes))
        odds[np.arange(self.rows), self.random.integers(classes, size=self.rows)] += 1
        return odds / odds.sum(axis=1, keepdims=True)

    def weights(self):
        counts = self.random.integers(0, 4, self.rows)
        counts[0] += 1
        return self.one_of(None, None, counts, counts / 4, self.random.uniform(0.1, 3, self.rows))


@pytest.fixture
def draws():
    return lambda count=60: map(Draw, range(count))


def outcome(function, arguments, options):
    """The result or the error, and whether it warned of an undefined metric, or of anything."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", exceptions.DataConversionWarning)
        try:
            result = function(*arguments, **options)
        except (ValueError, NotImplementedError) as error:
            result = error
    return result, {warning.category for warning in caught}


def assert_alike(ours, theirs, tolerance):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = tuple(ours.values()), tuple(theirs.values())
    if isinstance(theirs, tuple):
        for one, other in zip(ours, theirs, strict=True):
            assert_alike(one, other, tolerance)
    elif isinstance(theirs, np.ndarray):
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)
    elif theirs is None or isinstance(theirs, str):
        assert ours == theirs
    else:
        assert type(ours) is float
        assert ours == pytest.approx(theirs, rel=tolerance, abs=tolerance, nan_ok=True)


@pytest.fixture
def compare():
    """Calls a function of both libraries. A test fails unless some call gives a value."""
    values = []

    def compare(name, *arguments, tolerance=1e-10, **options):
        theirs, their_warnings = outcome(getattr(sklearn, name), arguments, options)
        ours, our_warnings = outcome(getattr(metrics, name), arguments, options)
        try:
            if isinstance(theirs, Exception):
                assert isinstance(
                    ours, ValueError if isinstance(theirs, ValueError) else type(theirs)
                )
                return
            assert not isinstance(ours, Exception)
            assert_alike(ours, theirs, tolerance)
            assert their_warnings or not our_warnings
            assert RuntimeWarning not in our_warnings
            if exceptions.UndefinedMetricWarning in their_warnings and all_count(options):
                assert any(
                    issubclass(kind, metrics.UndefinedMetricWarning) for kind in our_warnings
                )
        except AssertionError as error:
            error.add_note(f"{name}{arguments!r} with {options!r}\n{ours!r}\n{theirs!r}")
            raise
        values.append(ours)

    yield compare
    assert values, "scikit-learn refused every input"


def all_count(options):
    """scikit-learn also warns about rows of weight 0, which change nothing."""
    return options.get("sample_weight") is None or np.all(options["sample_weight"])
