"""`fourfold report` as a whole process, on generated files that are deleted afterwards.

The Parquet case writes 2 GB, so it runs only when asked: `-k Parquet`.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks import harness, inputs
from benchmarks.harness import Case, Process

M = 1_000_000
MOST_MEGABYTES = 2_000
# Ten times the rows may take this many times as long, and still count as linear.
MOST_GROWTH = 12.5

POLARS = """
import sys, polars, rapidstats.metrics as rapidstats
rows = polars.read_csv(sys.argv[1], columns=["label", "score"])
y, s = rows["label"], rows["score"]
print(rapidstats.roc_auc(y, s), rapidstats.confusion_matrix(y, s > 0.5).fbeta)
"""
PANDAS = """
import sys, pandas, sklearn.metrics as sklearn
rows = pandas.read_csv(sys.argv[1], usecols=["label", "score"])
y, s = rows["label"], rows["score"]
print(sklearn.roc_auc_score(y, s), sklearn.f1_score(y, s > 0.5))
"""


def frame(rows):
    truth, scores = inputs.binary_probabilities(rows)
    return pl.DataFrame({"label": truth, "score": scores})


def report(path, parse):
    command = [sys.executable, "-m", "fourfold", "report", str(path), "--format", "json"]
    return Process(command, lambda output: parse(json.loads(output)))


def auc_and_f1(result):
    return tuple(result["metrics"][name]["value"] for name in ("roc_auc", "f1"))


def peer(script, path):
    command = [sys.executable, "-c", script, str(path)]
    return Process(command, lambda output: tuple(map(float, output.split())))


def csv(folder):
    path = folder / "rows.csv"
    frame(10 * M).with_row_index("id").write_csv(path)
    contenders = {
        "fourfold": report(path, auc_and_f1),
        "polars + rapidstats": peer(POLARS, path),
        "pandas + scikit-learn": peer(PANDAS, path),
    }
    equal, _ = harness.run(Case("whole report, 10M-row CSV", lambda: contenders))
    return equal


def start_up(folder):
    path = folder / "small.csv"
    frame(1000).write_csv(path)
    peer = {"import sklearn.metrics": Process([sys.executable, "-c", "import sklearn.metrics"])}
    for name, arguments in {
        "--help": ["--help"],
        "report, 1,000 rows": ["report", str(path)],
    }.items():
        contenders = {"fourfold": Process([sys.executable, "-m", "fourfold", *arguments]), **peer}
        harness.run(Case(name, contenders.copy, 4))


def parquet(folder):
    """Ten times the rows, every score distinct: time should grow with them, and memory not."""
    seconds, complete = [], True
    for parts in (2, 20):
        path = folder / "rows.parquet"
        # The size seeds each part, so no two are alike.
        rows = (
            pl.defer(lambda own=own: frame(10 * M + own).head(10 * M), schema=frame(1).schema)
            for own in range(parts)
        )
        pl.concat(rows, parallel=False).sink_parquet(path, compression="lz4")
        result, took, megabytes = report(path, lambda result: result).run()
        seconds.append(took)
        complete &= result["rows"] == parts * 10 * M
        bound = result["metrics"]["roc_auc"].get("error_bound") or 0
        print(
            f"Parquet, {parts * 10}M rows: {took:.1f} s, {megabytes:.0f} MB, AUC within {bound:.1g}"
        )
    growth = seconds[1] / seconds[0]
    met = megabytes < MOST_MEGABYTES and growth <= MOST_GROWTH
    print(f"    {growth:.1f}x the time; target linear and under 2 GB: {'met' if met else 'MISSED'}")
    return complete


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("-k", default="")
    asked = parser.parse_known_args()[0].k
    with TemporaryDirectory() as folder:
        if "Parquet" not in asked:
            start_up(Path(folder))
        return 0 if (parquet if "Parquet" in asked else csv)(Path(folder)) else 1
