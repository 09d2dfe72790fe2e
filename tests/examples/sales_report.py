"""sales_report.py PROGRAM CASE compares the example's report with what pandas makes of its input."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

SALES = Path(__file__).resolve().parents[2] / "examples" / "sales"
PROGRAM = os.path.abspath(sys.argv[1])


def expected(sales):
    """The pivot under the example's rules, and the positions of the rows that break them."""
    dated = pd.to_datetime(sales["date"], errors="coerce").notna()
    good = dated & (sales["unit price"] > 10) & (sales["quantity"] > 0)
    table = sales[good].pivot_table(
        index="name",
        columns="category",
        values=["ext price", "quantity"],
        aggfunc="sum",
        fill_value=0,
    )
    table.columns = ["_".join(names) for names in table.columns]
    return table.round(2), list(sales.index[~good])


def check_report(path, table):
    report = pd.read_csv(path, index_col="name")
    pd.testing.assert_frame_equal(report, table, check_dtype=False, check_exact=True)


def run(folder, *arguments):
    command = [PROGRAM, *arguments]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def check_csv(out, printed, path):
    table, bad = expected(pd.read_csv(path))
    check_report(out / "report.csv", table)
    assert sorted(set(pd.read_csv(out / "rejects.csv")["line"])) == [row + 2 for row in bad]
    assert table.index[0] in printed and "ext price_Belt" in printed, printed


def sample(folder):
    check_csv(folder / "sales_report_out", run(folder), SALES / "sales.csv")


def corpus(folder):
    if not os.environ.get("PENSTOCK_CORPUS"):
        sys.exit(77)
    path = Path(os.environ["PENSTOCK_CORPUS"]).resolve() / "pbpython-sales" / "sample-sales-tax.csv"
    check_csv(folder / "out", run(folder, path, "out"), path)


with tempfile.TemporaryDirectory() as temporary:
    {"sample": sample, "corpus": corpus}[sys.argv[2]](Path(temporary))
