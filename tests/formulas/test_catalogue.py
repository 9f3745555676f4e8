import pytest

import fourfold as ff
from fourfold.formulas.catalogue import CATALOGUE, lookup


def test_every_name_and_alias_finds_its_own_metric():
    for metric in CATALOGUE.values():
        assert {lookup(name).metric for name in (metric.name, *metric.aliases)} == {metric}


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("sensitivity", "recall"),
        ("PPV", "precision"),
        (" ROC AUC ", "roc_auc"),
        ("F1-score", "f1"),
        ("fbeta_1", "f1"),
        ("f0_5_macro", "f0.5_macro"),
        ("auc_ovr", "roc_auc_macro"),
        ("top5", "top_5_accuracy"),
        ("ece_10", "ece"),
        ("ece_15_macro", "ece_15_macro"),
    ],
)
def test_spellings(spelling, name):
    assert lookup(spelling).name == name


def test_an_unknown_name_gets_the_nearest_or_the_list():
    with pytest.raises(ff.InputError, match=r"no metric 'acuracy'\. Did you mean 'accuracy'\?"):
        lookup("acuracy")
    with pytest.raises(ff.InputError, match="The metrics are: tp, fp"):
        lookup("zzz")
