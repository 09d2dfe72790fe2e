"""from_python.py MODULE_DIR SALES_PARQUET [--runs N] times calls from Python beside the same work in Polars.

Both sides start from the same table of pandas, Polars or pyarrow, and their answers must be equal.
Use the Python of tests/environment.yml, a Release build of examples/python in MODULE_DIR, and the
sales.parquet of make_data.py.
"""

import argparse
import importlib
import statistics
import sys
import time

import polars as pl
from polars.testing import assert_frame_equal

COLUMNS = ["Account Name", "category", "quantity", "unit price", "ext price", "date"]
PRICES = ["unit price", "ext price"]
VALUES = ["ext price", "quantity"]


def valid_rows(table):
    frame = table[COLUMNS] if hasattr(table, "iloc") else table.select(COLUMNS)
    rows = pl.DataFrame(frame).lazy().with_columns(pl.col(PRICES).cast(pl.Decimal(19, 2)))
    rules = pl.col("date").is_not_null(), pl.col("unit price") > 10, pl.col("quantity") > 0
    return rows.filter(*rules)


def valid(table):
    return valid_rows(table).collect()


def report(table):
    sums = valid_rows(table).group_by("Account Name", "category").agg(pl.sum(*VALUES))
    long = sums.collect(engine="streaming")
    wide = long.pivot("category", index="Account Name", values=VALUES, sort_columns=True)
    return wide.fill_null(0).sort("Account Name")


def median_seconds(rivals, table, runs):
    seconds = [[] for _ in rivals]
    for _ in range(runs + 1):
        answers = []
        for rival, times in zip(rivals, seconds):
            start = time.perf_counter()
            answers.append(rival(table))
            times.append(time.perf_counter() - start)
    assert_frame_equal(*map(pl.DataFrame, answers), check_dtypes=False)
    return [statistics.median(times[1:]) for times in seconds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module_dir")
    parser.add_argument("sales_parquet")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    sys.path.insert(0, args.module_dir)
    sales = importlib.import_module("sales")

    def job(table):
        return sales.report_job(inputs={"sales": table}, bad_rows="discard").tables["report"]

    cases = {
        "validate": (lambda table: sales.valid(table, bad_rows="discard"), valid),
        "pivot": (lambda table: sales.report(table, bad_rows="discard"), report),
        "pivot as a job": (job, report),
    }
    whole = pl.read_parquet(args.sales_parquet).with_columns(pl.col(PRICES).round(2))
    for frame, runs in (whole.head(100), 50 * args.runs), (whole, args.runs):
        for library, convert in (
            ("Polars", frame.clone),
            ("pyarrow", frame.to_arrow),
            ("pandas", frame.to_pandas),
        ):
            table = convert()
            for name, rivals in cases.items():
                ours, theirs = median_seconds(rivals, table, runs)
                print(
                    f"{frame.height:>9} rows of {library:8}{name:15}{ours * 1e3:8.2f} ms,"
                    f" Polars {theirs * 1e3:8.2f} ms {theirs / ours:5.1f}x",
                    flush=True,
                )


if __name__ == "__main__":
    main()
