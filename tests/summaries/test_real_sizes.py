"""Against scikit-learn, on both sides of the real block and thread limits."""

import numpy as np
import pytest
from cases import assert_same, generated, values_of
from sklearn import metrics as sk

from fourfold.base.blocks import BLOCK_CELLS, THREAD_CELLS


@pytest.mark.parametrize(
    ("rows", "kind", "dtype", "weighted"),
    [
        (BLOCK_CELLS - 1, "scores", np.float16, True),
        (BLOCK_CELLS, "logits", np.float64, False),
        (BLOCK_CELLS + 1, "scores", np.float64, True),
        (BLOCK_CELLS + 1, "logits", np.float32, False),
        (THREAD_CELLS - 1, "scores", np.float32, False),
        (THREAD_CELLS, "scores", np.float64, False),
        (THREAD_CELLS + 1, "logits", np.float64, True),
    ],
)
def test_binary(rows, kind, dtype, weighted, cores):
    cores(3)
    case = generated(f"binary {kind}", rows, weighted)
    truth, scores = case.arrays["truth"], case.arrays["scores"].astype(dtype)
    report = case.but(scores=scores).report()
    scores, weights = scores.astype(float), {"sample_weight": case.arrays.get("weights")}
    p = scores if kind == "scores" else 1 / (1 + np.exp(-scores))
    wanted = {
        "roc_auc": sk.roc_auc_score(truth, scores, **weights),
        "average_precision": sk.average_precision_score(truth, scores, **weights),
        "brier": sk.brier_score_loss(truth, p, **weights),
    }
    assert_same({name: report[name].value for name in wanted}, wanted, 1e-11)
    matrix = sk.confusion_matrix(truth, p > 0.5, **weights)
    assert_same(report.confusion.tolist(), matrix.tolist(), 1e-11)


@pytest.mark.parametrize("kind", ["multiclass scores", "multilabel scores"])
def test_many_columns(kind, cores):
    cores(3)
    case = generated(kind, THREAD_CELLS // 8 + 1, classes=8)
    auc = sk.roc_auc_score(case.arrays["truth"], case.arrays["scores"], multi_class="ovr")
    assert_same(case.report()["roc_auc_macro"].value, auc)


@pytest.mark.parametrize("kind", ["binary scores", "multiclass logits", "multilabel scores"])
def test_the_thread_count_changes_no_bit(kind, small_limits, cores):
    case, results = generated(kind, 300, weighted=True), []
    for count in (1, 2, 5, 8):
        cores(count)
        results.append(values_of(case.report()))
    assert results == results[:1] * 4


def test_weighted_sums_of_many_rows_do_not_depend_on_their_order(rng):
    case = generated("binary scores", 4 * BLOCK_CELLS, weighted=True).but(confidence=None)
    shuffled = case.take(rng.permutation(case.rows))
    assert_same(shuffled.fed(5000).result(), case.report())
