import numpy as np
import pytest

import fourfold as ff
from fourfold.summaries.scores import top_columns


@pytest.mark.parametrize("shape", [(600, 2), (600, 16), (600, 17), (511, 3)])
@pytest.mark.parametrize("order", "CF")
def test_the_top_column_is_the_first_of_equals(shape, order, rng):
    matrix = np.asarray(rng.choice([-np.inf, -0.0, 0.0, 1, np.inf], shape), order=order)
    assert top_columns(matrix).tolist() == [row.index(max(row)) for row in matrix.tolist()]


@pytest.mark.parametrize("logits", [False, True])
def test_many_short_rows_give_what_a_few_do(logits, rng):
    truth, scores = rng.integers(0, 4, 100), rng.multinomial(8, [0.25] * 4, 100) / 8
    few = ff.evaluate(truth, scores=scores, logits=logits)
    many = ff.evaluate(np.tile(truth, 7), scores=np.tile(scores, (7, 1)), logits=logits)
    for name in ("accuracy", "top_2_accuracy", "ece", "log_loss", "roc_auc_macro"):
        assert many[name].value == pytest.approx(few[name].value, abs=1e-12)
