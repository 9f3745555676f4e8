import numpy as np
import pytest
from cases import awkward_scores
from hypothesis import given, settings
from hypothesis import strategies as st

from fourfold.inputs.factorize import code_type
from fourfold.inputs.groups import Grouping
from fourfold.summaries.sorting import sort_scores, sort_traced


def assert_sorts(scores, size, weighted, in_unit_range=False):
    rng = np.random.default_rng(len(scores))
    classes = rng.integers(size, size=len(scores)).astype(bool if size == 2 else code_type(size))
    given = [scores, classes, *([rng.random(len(scores))] if weighted else [])]
    for own in given:
        own.flags.writeable = False
    got = sort_scores(scores, classes, size, *given[2:], in_unit_range=in_unit_range)
    assert [own.dtype for own in got] == [own.dtype for own in given]
    assert got[0].tolist() == sorted(scores.tolist())
    rows, given_rows = (zip(*(own.tolist() for own in side), strict=True) for side in (got, given))
    assert sorted(rows) == sorted(given_rows)
    for groups in (None, Grouping(classes.astype(code_type(size)), size)):
        *got, order = sort_traced(scores, given[1:], groups)
        assert sorted(order) == list(range(len(scores)))
        assert [own.tolist() for own in got] == [own[order].tolist() for own in given]
        ranked = list(zip(got[1] * bool(groups), got[0], strict=True))
        assert ranked == sorted(ranked)


@settings(max_examples=300)
@given(awkward_scores(), st.sampled_from([2, 3, 4, 5, 256, 257, 70_000]), st.booleans())
def test_each_score_keeps_its_class_and_weight(limits, scores, size, weighted):
    scores = scores.astype(np.promote_types(scores.dtype, np.float32))
    assert_sorts(scores[::-1], size, weighted)
    if not np.signbit(scores).any() and scores.max() <= 1:
        assert_sorts(scores, size, weighted, in_unit_range=True)


@pytest.mark.parametrize("size", [2, 300])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_neighbouring_floats_among_the_widest_range(kind, weighted, size, limits, rng):
    """The keys have no room for the scores' last bits here."""
    near = [
        start + np.spacing(start) * rng.integers(2000, size=300).astype(kind)
        for start in np.array([-3, 0, 0.3], kind)
    ]
    scores = np.concatenate([*near, np.array([-np.inf, np.inf, -0.0], kind)])
    assert_sorts(rng.permutation(scores), size, weighted)
