"""Each command as a whole process, beside the short script that a user would write instead.

The scripts work out a metric or two; fourfold gives its whole report, with intervals. The files
are generated, and deleted afterwards.

`python -m benchmarks.suites.command_line` runs one more case, which writes 2 GB of Parquet.
"""

import gzip
import json
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import fourfold as ff
from benchmarks import inputs
from benchmarks.harness import Case, Process

M = 1_000_000
MOST_MEGABYTES = 2_000
# Ten times the rows may take this many times as long, and still count as linear.
MOST_GROWTH = 12.5
ANIMALS = pl.Series(["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "ibis", "jackal"])

# Each defines `auc`, for a script to call. rapidstats is timed only where it comes close.
SCORS = {
    "polars + scors": "from scors import roc_auc\n"
    "auc = lambda y, s, w=None: roc_auc(y.cast(pl.UInt8).to_numpy(), s.to_numpy(),"
    " weights=None if w is None else w.to_numpy())"
}
BOTH = SCORS | {"polars + rapidstats": "from rapidstats.metrics import roc_auc as auc"}
POLARS_ALONE = {"polars": ""}
SCANS = {".parquet": "scan_parquet", ".jsonl": "scan_ndjson"}


def binary(rows):
    truth, scores = inputs.binary_probabilities(rows)
    return pl.DataFrame({"label": truth, "score": scores}).with_row_index("id")


def wide(rows):
    random, frame = np.random.default_rng(0), binary(rows)
    return frame.with_columns(
        rival=(frame["score"] + random.random(rows)) / 2,
        weight=inputs.weights(rows).round(3),
        site="site " + pl.Series(random.integers(0, min(50, rows // 50), rows)).cast(pl.String),
    )


def words(rows):
    truth, pred = inputs.class_labels(rows, len(ANIMALS))
    return pl.DataFrame({"actual": ANIMALS[truth], "predicted": ANIMALS[pred]})


def class_scores(rows):
    truth, scores = inputs.class_probabilities(rows, len(ANIMALS))
    frame = pl.DataFrame(scores.astype(np.float32), ANIMALS.to_list())
    return frame.with_columns(label=ANIMALS[truth])


def solution(rows):
    return binary(rows).drop("score").sample(fraction=1, shuffle=True, seed=0)


def submission(rows):
    return binary(rows).drop("label")


def file(table, rows, kind="csv"):
    """The name of a file of this table, which is written on first use."""
    path = Path(f"{table.__name__}-{rows}.{kind}")
    if not path.exists():
        frame = table(rows)
        if kind == "csv.gz":
            path.write_bytes(gzip.compress(frame.write_csv().encode(), compresslevel=1))
        else:
            getattr(frame, f"write_{kind.replace('jsonl', 'ndjson')}")(path)
    return str(path)


def fourfold(*arguments, answer):
    command = [sys.executable, "-m", "fourfold", *arguments, "--format", "json"]
    return Process(command, lambda output: answer(json.loads(output)))


def value(metric):
    return lambda result: result["metrics"][metric]["value"]


def scripts(body, path, peers=SCORS):
    """`body` has the file as the lazy frame `rows`, and prints a number."""
    start = f"import polars as pl\nrows = pl.{SCANS.get(Path(path).suffix, 'scan_csv')}"
    return {
        name: Process([sys.executable, "-c", f"{start}({path!r})\n{auc}\n{body}"], float)
        for name, auc in peers.items()
    }


def report(rows, kind="csv", flags=(), peers=SCORS):
    path = file(binary, rows, kind)
    return {
        "fourfold": fourfold("report", path, *flags, answer=value("roc_auc")),
        **scripts("print(auc(*rows.select('label', 'score').collect()))", path, peers),
    }


def weighted(rows):
    path = file(wide, rows)
    flags = "--score", "score", "--weight", "weight"
    return {
        "fourfold": fourfold("report", path, *flags, answer=value("roc_auc")),
        **scripts("print(auc(*rows.select('label', 'score', 'weight').collect()))", path),
    }


def sliced(rows):
    def total(result):
        return sum(map(value("roc_auc"), [result, *result["slices"]]))

    path = file(wide, rows)
    body = (
        "rows = rows.select('label', 'score', 'site').collect()\n"
        "print(sum(auc(own['label'], own['score']) for own in [rows, *rows.partition_by('site')]))"
    )
    return {
        "fourfold": fourfold("report", path, "--score", "score", "--by", "site", answer=total),
        **scripts(body, path),
    }


def text_labels(rows):
    path = file(words, rows)
    body = (
        "cells = rows.group_by('actual', 'predicted').len().collect()\n"
        "print(cells.filter(actual=pl.col('predicted'))['len'].sum() / cells['len'].sum())"
    )
    return {
        "fourfold": fourfold("report", path, answer=value("accuracy")),
        **scripts(body, path, POLARS_ALONE),
    }


def score_columns(rows):
    path = file(class_scores, rows)
    body = (
        "*scores, y = rows.collect()\nprint(sum(auc(y == s.name, s) for s in scores) / len(scores))"
    )
    return {
        "fourfold": fourfold("report", path, answer=value("roc_auc_macro")),
        **scripts(body, path),
    }


def truth_file(rows):
    path, truth = file(submission, rows), file(solution, rows)
    body = (
        f"rows = rows.join(pl.scan_csv({truth!r}), 'id')\n"
        "print(auc(*rows.select('label', 'score').collect()))"
    )
    return {
        "fourfold": fourfold("report", path, "--truth-file", truth, answer=value("roc_auc")),
        **scripts(body, path, BOTH),
    }


def threshold(rows):
    path = file(binary, rows)
    body = (
        "tp, flagged = pl.col('label').cum_sum(), pl.int_range(1, pl.len() + 1)\n"
        "f1 = 2 * tp / (flagged + pl.col('label').sum())\n"
        "print(rows.sort('score', descending=True).select(f1.max()).collect().item())"
    )
    return {
        "fourfold": fourfold("threshold", path, answer=value("f1")),
        **scripts(body, path, POLARS_ALONE),
    }


def compare(rows):
    def gain(result):
        return next(own["value"] for own in result["differences"] if own["metric"] == "roc_auc")

    path = file(wide, rows)
    body = (
        "y, old, new = rows.select('label', 'score', 'rival').collect()\n"
        "print(auc(y, new) - auc(y, old))"
    )
    return {
        "fourfold": fourfold("compare", path, "--score", "score", "--score", "rival", answer=gain),
        **scripts(body, path, BOTH),
    }


def merge(rows):
    """Without saved states, each shard keeps its rows."""
    states = []
    for shard in binary(rows).iter_slices(rows // 4):
        accumulator = ff.Accumulator()
        accumulator.update_state(shard["label"], scores=shard["score"])
        states.append(f"shard-{len(states)}.ff")
        accumulator.save(states[-1])
    ours = fourfold("merge", *states, answer=value("roc_auc"))
    return report(rows, "parquet") | {"fourfold": ours}


def start_up(*arguments):
    file(binary, 100)
    return {
        "fourfold": Process([sys.executable, "-m", "fourfold", *arguments]),
        "import sklearn.metrics": Process([sys.executable, "-c", "import sklearn.metrics"]),
    }


def cases():
    with TemporaryDirectory() as folder, chdir(folder):
        yield from cases_in_this_folder()


def cases_in_this_folder():
    for typed in ("--help", "report binary-100.csv", "explain recall", "demo"):
        yield Case(f"start-up: {typed}", partial(start_up, *typed.split()), 4)
    # At these sizes both sides spend most of their time importing polars and NumPy.
    for rows in (100, 10_000, M):
        yield Case(f"report, {rows:,}-row CSV", partial(report, rows))
    for name, contenders in {
        "report, 10M-row CSV": partial(report, peers=BOTH),
        "report, 10M-row gzipped CSV": partial(report, kind="csv.gz"),
        "report, 10M-row Parquet": partial(report, kind="parquet"),
        "report, 10M-row JSON Lines": partial(report, kind="jsonl"),
        "report --html, 10M rows": partial(report, flags=["--html", "page.html"]),
        "report --weight, 10M rows": weighted,
        "report --by, 10M rows in 50 slices": sliced,
        "report --truth-file, 10M rows": truth_file,
        "report, 10M text labels": text_labels,
        "threshold, 10M rows": threshold,
        "compare, 10M rows": compare,
        "merge, 10M rows in 4 states": merge,
    }.items():
        yield Case(name, partial(contenders, 10 * M))
    yield Case("report, 1M rows of 10 score columns", partial(score_columns, M))


def larger_than_memory():
    """Ten times the rows, every score distinct: time should grow with them, and memory not."""

    def part(own):  # the size seeds each part, so no two are alike
        return binary(10 * M + own).drop("id").head(10 * M)

    seconds, complete, schema = [], True, binary(1).drop("id").schema
    for parts in (2, 20):
        rows = (pl.defer(partial(part, own), schema=schema) for own in range(parts))
        pl.concat(rows, parallel=False).sink_parquet("rows.parquet", compression="lz4")
        result, took, megabytes = fourfold("report", "rows.parquet", answer=dict).run()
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


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        sys.exit(0 if larger_than_memory() else 1)
