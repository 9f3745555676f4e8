import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from fourfold.inputs.factorize import codes_present, factorize


def assert_codes_stand_for(values):
    codes, categories = factorize(values)
    assert [categories[code] for code in codes.tolist()] == values.tolist()
    assert len(set(categories)) == len(categories)
    assert list(codes_present(codes, len(categories))) == sorted(set(codes.tolist()))


@settings(max_examples=300)
@given(
    st.sampled_from("?bBhHiIqQefd").flatmap(
        lambda kind: arrays.arrays(kind, st.integers(1, 50), elements={"allow_nan": False})
    )
)
def test_numbers(limits, values):
    assert_codes_stand_for(values[::-1])


@pytest.mark.parametrize(
    "values",
    [
        np.arange(-128, 128).astype(np.int8),
        np.array([127, 128, 255, 256]),
        np.array([2**64 - 1, 2**64 - 3], np.uint64),
        np.array([-(2**63), 2**63 - 1]),
        np.array([2.0**63, 0.0, -0.0]),
        np.array([256.0, 1.0]),
        np.arange(70_000)[::-1],
    ],
)
def test_numbers_at_the_edges_of_their_types(values):
    assert_codes_stand_for(values)


@given(st.lists(st.text(max_size=5), min_size=1, max_size=9), st.sampled_from([512, 513, 900]))
def test_text(labels, rows):
    values = np.random.default_rng(rows).choice(np.array(labels), rows)
    assert_codes_stand_for(values)
    assert_codes_stand_for(np.char.encode(values)[::-1])


def test_more_texts_than_the_sample_or_the_hash_table_tell_apart(rng):
    assert_codes_stand_for(rng.integers(30_000, size=100_000).astype(str))


@pytest.mark.parametrize(("common", "rare"), [(0, 1), (1, 0), (2, 9), ("usual", "rare")])
def test_a_label_that_only_the_last_row_has(common, rare):
    assert_codes_stand_for(np.array([common] * 5000 + [rare]))


@pytest.mark.parametrize("late", [-1, 0, 255, 4999, 5000, 65_535, 65_536, 1 << 40])
@pytest.mark.parametrize("classes", [100, 300])
def test_a_late_label_that_is_wider_than_the_first(classes, late):
    assert_codes_stand_for(np.append(np.arange(4999) % classes, late))


def test_a_late_negative_label_of_sixteen_bits():
    assert_codes_stand_for(np.append(np.arange(70_000) % 300, -2).astype(np.int16))
