"""A ranking with few ties is summed by rank, and then mended where they are."""

import numpy as np
import pytest
from sklearn import metrics as sklearn

import fourfold as ff
from fourfold.metrics import roc_auc_score


@pytest.mark.parametrize("rows", [1000, 150_000])
def test_few_ties_count_as_in_scikit_learn(rows):
    random = np.random.default_rng(rows)
    truth, scores = random.integers(0, 2, rows), np.sort(random.random(rows))
    for start in (0, rows - 4, *random.integers(0, rows, rows // 200)):
        scores[start : start + 4] = scores[start]
    report = ff.evaluate(truth, scores=scores)
    found = report["auc"].value, report["ap"].value, roc_auc_score(truth, scores, max_fpr=0.3)
    expected = (
        sklearn.roc_auc_score(truth, scores),
        sklearn.average_precision_score(truth, scores),
        sklearn.roc_auc_score(truth, scores, max_fpr=0.3),
    )
    assert found == pytest.approx(expected, rel=1e-12)
