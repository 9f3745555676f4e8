import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.inputs.factorize import code_type
from fourfold.inputs.groups import Grouping
from fourfold.summaries.counting import add_by_code, count_pairs, count_pairs_by_group

SIZES = st.sampled_from([2, 3, 15, 16, 17, 64, 65])


def drawn(size, rows, weighted, seed=0):
    rng = np.random.default_rng(seed)
    truth, pred = rng.integers(size, size=(2, rows)).astype(bool if size == 2 else code_type(size))
    return truth, pred, rng.integers(1, 40, rows) / 8 if weighted else None


def slow_matrix(truth, pred, weights, size, power=1):
    weights = [1] * len(truth) if weights is None else (weights**power).tolist()
    return naive.confusion(truth.tolist(), pred.tolist(), weights, range(size))


@given(SIZES, st.integers(1, 300), st.booleans())
def test_counts_and_their_squares(limits, size, rows, weighted):
    truth, pred, weights = drawn(size, rows, weighted, rows)
    counts = count_pairs(truth, pred, size, weights)
    assert counts.mass.dtype == (np.float64 if weighted else np.int64)
    assert counts.matrix().tolist() == slow_matrix(truth, pred, weights, size)
    assert counts.squared().matrix().tolist() == slow_matrix(truth, pred, weights, size, 2)


@given(SIZES, st.integers(1, 300), st.booleans())
def test_each_class_against_the_rest(limits, size, rows, weighted):
    truth, pred, weights = drawn(size, rows, weighted, rows)
    counts = count_pairs(truth, pred, size, weights)
    cells, matrix = counts.class_cells(), np.array(slow_matrix(truth, pred, weights, size))
    assert cells.tp.tolist() == matrix.diagonal().tolist()
    assert cells.flagged.tolist() == matrix.sum(axis=0).tolist()
    assert cells.positives.tolist() == counts.support().tolist() == matrix.sum(axis=1).tolist()
    assert set(cells.total) == {matrix.sum()}


def test_a_cell_that_a_resample_leaves_empty_is_exactly_zero(rng):
    truth, pred = np.divmod(np.arange(9, dtype=np.uint8), 3)
    # No row is a true negative of class 0.
    mass = rng.random((50, 9)) * ((truth == 0) | (pred == 0))
    tn = count_pairs(truth, pred, 3).as_groups(mass).class_cells().tn
    assert not tn[:, 0].any()
    assert tn[:, 1] == pytest.approx(mass[:, (truth != 1) & (pred != 1)].sum(axis=1))


@pytest.mark.parametrize("shape", [(1, 3), (7, 2), (8, 2), (301, 70)])
@pytest.mark.parametrize("order", "CF")
def test_each_labels_table(shape, order, limits, rng):
    truth, pred = (np.asarray(rng.random(shape) < 0.4, order=order) for _ in range(2))
    wanted = [slow_matrix(*pair, None, 2) for pair in zip(truth.T, pred.T, strict=True)]
    assert count_pairs(truth, pred, 2).matrix().tolist() == wanted


@pytest.mark.parametrize("size", [255, 256, 257])
def test_classes_at_the_edge_of_a_byte(size):
    truth, pred, _ = drawn(size, 70_000, False)
    assert count_pairs(truth, pred, size).matrix().tolist() == slow_matrix(truth, pred, None, size)


@given(SIZES, st.booleans(), st.booleans(), st.integers(1, 49))
def test_merged_parts_equal_the_whole(size, first_weighted, second_weighted, cut):
    truth, pred, weights = drawn(size, 50, True, cut)
    parts = []
    for rows, weighted in ((slice(cut), first_weighted), (slice(cut, None), second_weighted)):
        weights[rows] = weights[rows] if weighted else 1
        parts.append(
            count_pairs(truth[rows], pred[rows], size, weights[rows] if weighted else None)
        )
    merged = parts[0].merge(parts[1])
    assert merged.matrix().tolist() == slow_matrix(truth, pred, weights, size)
    assert merged.squared().matrix().tolist() == slow_matrix(truth, pred, weights, size, 2)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("size", [1, 2, 5])
def test_each_groups_cells(size, weighted, rng):
    truth, pred, weights = drawn(size, 80, weighted)
    codes = rng.integers(3, size=80)
    cells = count_pairs_by_group(truth, pred, size, weights, Grouping(codes, 3)).class_cells()
    weights = weights if weighted else np.ones(80)
    for group, own in np.ndindex(3, size):
        rows = codes == group
        (tn, fp), (fn, tp) = slow_matrix(truth[rows] == own, pred[rows] == own, weights[rows], 2)
        assert [cell[group, own] for cell in cells[:4]] == [tp, fp, fn, tn]


@pytest.mark.parametrize("size", [4, 1024, 1025])
@pytest.mark.parametrize("rows", [4096, 4097, 131_072, 131_073])
def test_sums_by_code_on_both_sides_of_the_lanes_limits(rows, size, rng):
    codes, weights = rng.integers(size, size=rows), rng.integers(40, size=rows) / 8
    wanted = [np.bincount(codes, own, size) for own in (None, weights)]
    assert np.array_equal(add_by_code(codes, size, None, weights), wanted)
