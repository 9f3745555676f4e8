"""The same values give the same report, whatever holds them."""

import enum
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch
from cases import as_one_batch, assert_same, case_of, generated

import fourfold as ff


def chunked(values):
    whole = pa.array(values)
    return pa.chunked_array([whole[:1], whole[:0], whole[1:]])


def arrow_backed(array):
    return pd.Series(pd.arrays.ArrowExtensionArray(array))


def read_only(values):
    array = np.array(values)
    array.flags.writeable = False
    return array


def masked(values):
    fill = next(own for own in values if own is not None)
    missing = [own is None for own in values]
    return np.ma.array([fill if own is None else own for own in values], mask=missing)


WITH_GAPS = {
    "list": list,
    "tuple": tuple,
    "objects": lambda values: np.array(values, object),
    "masked": masked,
    "pandas": pd.Series,
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "pandas nullable": lambda values: pd.Series(pd.array(values)),
    "pandas array": pd.array,
    "pandas index": pd.Index,
    "pandas category": lambda values: pd.Series(values, dtype="category"),
    "pandas categorical": pd.Categorical,
    "pandas arrow": lambda values: arrow_backed(pa.array(values)),
    "pandas arrow dictionary": lambda values: arrow_backed(pa.array(values).dictionary_encode()),
    "pandas frame": lambda values: pd.DataFrame({"column": values}),
    "polars": pl.Series,
    "polars chunks": lambda values: pl.Series(values).head(2).append(pl.Series(values)[2:]),
    "polars frame": lambda values: pl.DataFrame({"column": values}),
    "arrow": pa.array,
    "arrow chunks": chunked,
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "arrow dictionary chunks": lambda values: chunked(values).dictionary_encode(),
    "arrow table": lambda values: pa.table({"column": values}),
}
COLUMNS = WITH_GAPS | {
    "array": np.array,
    "read-only": read_only,
    "strided": lambda values: np.repeat(values[::-1], 2)[::-2],
    "big-endian": lambda values: np.array(values, np.array(values).dtype.newbyteorder(">")),
    "column": lambda values: np.array(values)[:, None],
    "nested list": lambda values: [[own] for own in values],
    "NumPy scalars": lambda values: list(np.array(values)),
}
MATRICES = {
    "lists": np.ndarray.tolist,
    "list of arrays": list,
    "objects": lambda matrix: matrix.astype(object),
    "Fortran": np.asfortranarray,
    "strided": lambda matrix: matrix[::-1].repeat(2, axis=1)[::-1, ::2],
    "read-only": read_only,
    "masked": np.ma.array,
    "sparse": scipy.sparse.csr_array,
    "pandas": pd.DataFrame,
    "pandas nullable": lambda matrix: pd.DataFrame(matrix).convert_dtypes(),
    "pandas lists": lambda matrix: pd.Series(matrix.tolist()),
    "pandas arrays": lambda matrix: pd.Series(list(matrix)),
    "pandas arrow lists": lambda matrix: arrow_backed(pa.array(matrix.tolist())),
    "polars lists": lambda matrix: pl.Series(matrix.tolist()),
    "polars arrays": pl.Series,
    "arrow lists": lambda matrix: chunked(matrix.tolist()),
    "arrow fixed lists": lambda matrix: pa.FixedSizeListArray.from_arrays(matrix.ravel(), 4),
    "torch": torch.tensor,
    "torch transposed": lambda matrix: torch.tensor(matrix.T.copy()).T,
    "torch sparse": lambda matrix: torch.tensor(matrix).to_sparse(),
    "list of tensors": lambda matrix: list(torch.tensor(matrix)),
}
TRUTH, SCORES = [0, 1, 1, 0, 1], [0.25, 0.75, 0.5, 0.625, 1.0]
LABELS = [[0, 1], [False, True], [0.0, 1.0], ["no", "yes"], [7, -2], ["é", "007"]]


@pytest.mark.parametrize("container", COLUMNS)
def test_columns(container):
    hold = COLUMNS[container]
    for names in LABELS:
        truth, pred = ([names[at] for at in codes] for codes in (TRUTH, [1, 1, 0, 0, 1]))
        given = {"truth": truth, "pred": pred, "scores": SCORES, "weights": [1, 2, 0, 4, 5]}
        wanted = case_of(**given, positive=names[1])
        case = wanted.but(**{role: hold(values) for role, values in given.items()})
        accumulator = ff.Accumulator(positive=names[1])
        accumulator.update_state(**case.arrays)
        for report in (case.report(), accumulator.result()):
            assert_same(report, wanted.report())
            assert repr(report.labels) == repr(wanted.report().labels)


@pytest.mark.parametrize("container", WITH_GAPS)
def test_a_gap_is_an_error_that_names_its_row(container):
    hold = WITH_GAPS[container]
    for first, second in LABELS:
        with pytest.raises(ff.InputError, match="truth has a missing label in row 2 "):
            ff.evaluate(hold([first, second, None, None]), [first] * 4)
        gappy = hold([first, second, None, None])
        assert ff.evaluate(gappy, [first] * 4, ignore=np.nan).rows == 2
    with pytest.raises(ff.InputError, match="scores has a missing or NaN score in row 1 "):
        ff.evaluate([0, 1, 1], scores=hold([0.5, None, 0.25]))
    with pytest.raises(ff.InputError, match="weights has a missing or NaN weight in row 1 "):
        ff.evaluate([0, 1, 1], [0, 1, 1], weights=hold([1, None, 2]))


@pytest.mark.parametrize("container", COLUMNS)
def test_no_rows(container):
    empty = COLUMNS[container](["a", "b", "c"])[:0]
    with pytest.raises(ff.InputError, match="There are no rows"):
        ff.evaluate(empty, empty)


@as_one_batch
@pytest.mark.parametrize("container", MATRICES)
def test_matrices(container, measure):
    for kind in ("multiclass scores", "multilabel scores", "multilabel labels"):
        case = generated(kind, 20).but(confidence=None)
        held = {k: MATRICES[container](own) for k, own in case.arrays.items() if own.ndim == 2}
        assert_same(measure(**case.arrays | held, **case.options), case.report())


@pytest.mark.parametrize("rows", [[[0.5, 0.5], None], [[0.5, 0.5], [0.5, None]], [[0.5, 0.5], [1]]])
@pytest.mark.parametrize("hold", [list, pd.Series, pa.array, lambda own: pl.Series(pa.array(own))])
def test_a_gap_in_a_list_column(hold, rows):
    with pytest.raises(ff.InputError, match="row 1 "):
        ff.evaluate([0, 1], scores=hold(rows))


@pytest.mark.parametrize("kind", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
@as_one_batch
def test_tensors_that_need_grad(kind, measure):
    scores = torch.tensor(SCORES, dtype=kind, requires_grad=True)
    for held in (scores, list(scores), scores[:, None]):
        report = measure(torch.tensor(TRUTH, dtype=kind), scores=held)
        assert_same(report, ff.evaluate(TRUTH, scores=SCORES))


@pytest.mark.parametrize("kind", [*np.typecodes["AllInteger"], *np.typecodes["Float"], "?"])
def test_every_numeric_type(kind):
    truth, scores = np.array(TRUTH, kind), np.array([0, 1, 0, 1, 1], kind)
    report = ff.evaluate(truth, scores=scores, weights=np.ones(5, kind))
    assert report.confusion.tolist() == [[1, 1], [1, 2]]
    assert report["roc_auc"].value == pytest.approx(7 / 12)


class Answer(enum.StrEnum):
    NO = "no"
    YES = "yes"


@pytest.mark.parametrize(
    "truth",
    [
        np.array([b"no", b"yes"]),
        np.array(["no", "yes"], np.dtypes.StringDType()),
        [Answer.NO, Answer.YES],
        pl.Series(["no", "yes"], dtype=pl.Categorical),
        pl.Series(["no", "yes"], dtype=pl.Enum(["yes", "unused", "no"])),
        pd.Categorical(["no", "yes"], ["yes", "unused", "no"]),
        pa.array(["no", "yes"], pa.large_string()),
    ],
)
def test_other_forms_of_text(truth):
    report = ff.evaluate(truth, ["no", "no"])
    assert (repr(report.labels), report.confusion.tolist()) == ("['no', 'yes']", [[1, 0], [1, 0]])


@pytest.mark.parametrize("exact", [Decimal, Fraction])
def test_exact_numbers_as_scores(exact):
    report = ff.evaluate(TRUTH, scores=list(map(exact, SCORES)))
    assert_same(report, ff.evaluate(TRUTH, scores=SCORES))


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
class TestData:
    def test_columns_by_name(self, frame):
        table = {"y": TRUTH, "p": SCORES, "w": [1, 2, 3, 4, 5], "site": list("aabbb")}
        report = ff.evaluate("y", scores="p", weights="w", by="site", data=frame(table))
        wanted = ff.evaluate(TRUTH, scores=SCORES, weights=table["w"], by={"site": table["site"]})
        assert_same(report, wanted)

    def test_names_and_values_mix(self, frame):
        accumulator = ff.Accumulator()
        accumulator.update_state("y", scores=SCORES, data=frame({"y": TRUTH}))
        assert_same(accumulator.result(), ff.evaluate(TRUTH, scores=SCORES))

    def test_labels_are_matched_by_name(self, frame):
        table = {
            "true_b": [1, 1, 0],
            "true_a": [1, 0, 0],
            "p_a": [0.9, 0.2, 0.1],
            "p_b": [0.8, 0.9, 0.3],
        }
        report = ff.evaluate(["true_b", "true_a"], scores=["p_a", "p_b"], data=frame(table))
        assert report["subset_accuracy"].value == 1

    def test_an_unknown_column(self, frame):
        with pytest.raises(ff.InputError) as refusal:
            ff.evaluate("label", scores="scor", data=frame({"label": TRUTH, "score": SCORES}))
        assert str(refusal.value) == (
            "data has no column 'scor' for scores. Did you mean 'score'? Its columns are 'label', "
            "'score'."
        )


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok"])
def test_sparse_marks(form, rng):
    truth, pred = (rng.random((2, 30, 4)) < 0.3).astype(float)
    sparse = [scipy.sparse.coo_array(marks).asformat(form) for marks in (truth, pred)]
    assert_same(ff.evaluate(*sparse), ff.evaluate(truth, pred))


@pytest.mark.parametrize("stored", [[0.5], [257], [1, 1], [1] * 256])
def test_a_sparse_cell_that_is_no_mark_is_refused(stored):
    truth = scipy.sparse.csr_array((stored, [1] * len(stored), [0, 0, len(stored)]), (2, 2))
    with pytest.raises(ff.InputError, match="must be 0 or 1"):
        ff.evaluate(truth, np.eye(2), task="multilabel")


def test_a_sparse_column_of_booleans_keeps_its_labels():
    column = scipy.sparse.csr_array([[False], [True]])
    assert ff.evaluate(column, column).positive is True
