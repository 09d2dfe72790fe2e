"""same_report.py SALES_REPORT DATA checks that every saved form of a table gives one report.

DATA is `example` or `corpus`.
"""

import csv
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from forms import saved_forms

PROGRAM = os.path.abspath(sys.argv[1])
HERE = Path(__file__).resolve().parent


def report_of(path, folder, **settings):
    """The report and the number of rows that were read, or else the error."""
    usual = {name: value for name, value in os.environ.items() if not name.startswith("SALES_")}
    out = Path(tempfile.mkdtemp(dir=folder))
    done = subprocess.run(
        [PROGRAM, path, out], env=usual | settings, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        return done.stderr
    counts = next(line for line in done.stdout.splitlines() if " read, " in line)
    return (out / "report.csv").read_bytes(), counts.split(", ")[:3]


def check(source, folder):
    expected = report_of(source, folder)
    assert isinstance(expected, tuple) and expected[0].count(b"\n") > 2, expected

    # Starting pandas would be most of the time, so the forms go through the same sums in plain Python.
    quick = folder / "python"
    quick.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{HERE / "totals.py"}"\n')
    quick.chmod(0o700)
    elsewhere = {"SALES_PYTHON": str(quick), "TZ": "Pacific/Chatham", "LC_ALL": "C"}

    with source.open(encoding="utf-8", newline="") as text:
        rows = list(csv.DictReader(text))
    reports = {}
    with ThreadPoolExecutor(2) as pool:
        for name, data in saved_forms(rows):
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
            reports[name] = pool.submit(report_of, folder / name, folder, **elsewhere)
    wrong = {
        name: str(each.result())[-300:]
        for name, each in reports.items()
        if each.result() != expected
    }
    assert not wrong, wrong
    print(f"{len(reports)} forms give the same report.")


if sys.argv[2] == "example":
    table = HERE.parents[2] / "examples" / "sales" / "sales.csv"
elif corpus := os.environ.get("PENSTOCK_CORPUS"):
    table = Path(corpus) / "pbpython-sales" / "sample-sales-tax.csv"
else:
    sys.exit(77)
with tempfile.TemporaryDirectory() as temporary:
    check(table, Path(temporary))
