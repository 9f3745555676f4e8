import json

import numpy as np
import pytest
from cli.running import table, value

import fourfold as ff


def json_of(cli, *arguments):
    status, out, err = cli(*arguments, "--format", "json")
    assert status == 0, err
    return json.loads(out, parse_constant=pytest.fail)


@pytest.fixture
def rows(rng):
    truth = rng.integers(0, 2, 200)
    old, new = (1 / (1 + np.exp(-rng.normal(gap * (truth - 0.5)))) for gap in (1, 3))
    return {
        "id": np.arange(200),
        "label": truth,
        "old": old,
        "new": new,
        "site": np.arange(200) % 7,
    }


def test_the_demo_has_the_tutorials_matrix_and_says_that_it_is_generated(cli):
    status, out, _ = cli("demo", "--output", "demo.csv")
    assert status == 0
    assert "generated" in out.splitlines()[0]
    assert max(map(len, out.splitlines())) <= 80
    usual, lower = cli.report("demo.csv"), cli.report("demo.csv", "--threshold", 0.3)
    assert usual == json_of(cli, "demo")
    assert usual["confusion"] == [[9940, 10], [10, 40]]
    assert value(lower, "recall") > value(usual, "recall")
    assert value(lower, "precision") < value(usual, "precision")
    shown = [line.split() for line in out.splitlines() if line.startswith(("  0.5", "  0.3"))]
    assert [line[4] for line in shown] == ["0.800", f"{value(lower, 'recall'):.3f}"]


@pytest.mark.parametrize("typed", ["tp=40,fp=10,fn=10,tn=9940", "TN=9,940, FN=10 FP=10; TP=40"])
def test_counts(cli, typed):
    expected = ff.from_counts(tp=40, fp=10, fn=10, tn=9940, prevalence=0.001)
    assert cli.report("--counts", typed, "--prevalence", 0.001) == expected.to_dict()


@pytest.mark.parametrize("typed", ["tp=1,fp=2,fn=3", "tp=1,tp=2,fn=3,tn=4", "tp=.5,fp=2,fn=3,tn=4"])
def test_counts_must_be_four_whole_numbers(cli, typed):
    assert "four whole numbers" in cli.refusal("--counts", typed)


def test_slices_clusters_and_resamples_are_those_of_python(cli, rows):
    flags = ["--score", "new", "--by", "site", "--cluster", "id", "--resamples", 30, "--seed", 2]
    expected = ff.evaluate(
        "label", scores="new", by="site", cluster="id", resamples=30, seed=2, data=rows
    )
    assert cli.report_on(table(**rows), *flags) == expected.to_dict()


def test_saved_shards_merge_into_the_whole(cli, rows):
    for shard in (0, 1):
        cli.write(table(label=rows["label"][shard::2], score=rows["new"][shard::2]))
        cli.report("rows.csv", "--save", f"{shard}.ff")
    merged, whole = (
        json_of(cli, "merge", "0.ff", "1.ff"),
        ff.evaluate("label", scores="new", data=rows),
    )
    assert merged["confusion"] == whole.confusion.tolist()
    assert value(merged, "roc_auc") == pytest.approx(whole["roc_auc"].value, abs=1e-12)
    cli.report("rows.csv", "--save", "other.ff", "--threshold", 0.3)
    for states, said in [
        (["0.ff", "other.ff"], "settings differ"),
        (["0.ff", "./0.ff"], "twice"),
        (["rows.csv"], "not a saved fourfold state"),
        (["none.ff"], "No such file"),
    ]:
        status, out, err = cli("merge", *states)
        assert (status, out) == (2, "")
        assert said in err


def test_compare_columns(cli, rows):
    command = ["compare", cli.write(table(**rows)), "--score", "old", "--score", "new"]
    expected = ff.compare("label", scores=["old", "new"], data=rows, threshold={"new": 0.4})
    assert json_of(cli, *command, "--threshold", "new=0.4") == expected.to_dict()
    assert cli(*command, "--require", "diff.recall.low>-0.01").status == 0
    assert cli(*command, "--require", "diff.roc_auc.low>0.5").status == 1


def test_compare_files_pairs_rows_by_id_and_refuses_other_ids_or_truth(cli, rows):
    def write(name, order, **changed):
        columns = {"id": rows["id"], "label": rows["label"], "score": rows[name], **changed}
        return cli.write(table(**{key: own[order] for key, own in columns.items()}), f"{name}.csv")

    command = [
        "compare",
        write("old", slice(None)),
        write("new", slice(None, None, -1)),
        "--on",
        "id",
    ]
    expected = ff.compare("label", scores=["old", "new"], data=rows).differences
    found = json_of(cli, *command)["differences"]
    assert [own["p"] for own in found] == pytest.approx([own.p for own in expected])
    for changed in ({"id": rows["id"] + 1}, {"label": 1 - rows["label"]}):
        write("new", slice(None), **changed)
        assert cli(*command)[:2] == (2, "")


def test_compare_with_no_flags_suggests_a_command_that_works(cli, rows):
    status, _, err = cli("compare", cli.write(table(**rows)))
    assert status == 2
    suggested = err.splitlines()[-1].split()[1:]
    assert list(json_of(cli, *suggested)["models"]) == ["old", "new"]
