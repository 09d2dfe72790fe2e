"""spark.py MODULE_DIR SALES_CSV [--runs N] times the validated sales pivot on two Spark executors.

It runs beside the same query in Spark SQL on the same cluster, and the tables must be equal.
Use the Python of tests/environment.yml, a Release build of examples/python in MODULE_DIR, and the
sales.csv of make_data.py.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from pyspark.sql import functions as sql

SUPPORT = Path(__file__).parents[1] / "support"
VALUES = ["ext price", "quantity"]


def write_parquet(csv, folder):
    """Spark sums decimals of up to 8 digits as integers. A date that does not exist becomes null."""
    table = pl.read_csv(csv).with_columns(
        pl.col("unit price", "ext price").round(2).cast(pl.Decimal(8, 2)),
        pl.col("date").str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False),
    )
    for number, part in enumerate(table.iter_slices(-(-table.height // 4))):
        part.write_parquet(f"{folder}/{number}.parquet")
    return table.height


def with_spark_sql(frame):
    valid = frame.where("`unit price` > 10 and quantity > 0 and date is not null")
    sums = [sql.sum(value).alias(value) for value in VALUES]
    # Summing first is faster than leaving all of it to pivot.
    totals = valid.groupBy("Account Name", "category").agg(*sums).persist()
    wide = totals.groupBy("Account Name").pivot("category").agg(*sums)
    table = wide.fillna(0).orderBy("Account Name").toArrow()
    totals.unpersist(blocking=True)
    names = ["_".join(reversed(name.split("_"))) for name in table.column_names]
    return table.rename_columns(names)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module_dir")
    parser.add_argument("sales_csv")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    sys.path[:0] = [str(Path(args.module_dir).resolve()), str(SUPPORT)]
    sales = importlib.import_module("sales")
    local_cluster = importlib.import_module("spark_cluster").local_cluster

    def with_penstock(frame):
        with sales.report.on_spark(frame, bad_rows="discard") as result:
            return result.rows.toArrow()

    rivals = {"Penstock on Spark": with_penstock, "Spark SQL": with_spark_sql}
    seconds = {name: [] for name in rivals}
    with tempfile.TemporaryDirectory() as folder:
        rows = write_parquet(args.sales_csv, folder)
        with local_cluster({"spark.sql.shuffle.partitions": "2"}) as spark:
            frame = spark.read.parquet(folder)
            for _ in range(args.runs + 1):
                found = []
                for name, pivot in rivals.items():
                    start = time.perf_counter()
                    found.append(pivot(frame))
                    seconds[name].append(time.perf_counter() - start)
                if not found[0] or found[0].to_pylist() != found[1].to_pylist():
                    sys.exit("the tables differ")
    print(f"{rows} rows; the median of {args.runs} runs, after a first that warms up")
    for name, (first, *rest) in seconds.items():
        print(f"{name:18} {statistics.median(rest):6.2f} s   (first: {first:.2f} s)")


if __name__ == "__main__":
    main()
