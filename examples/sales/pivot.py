"""Reads sales as CSV on standard input, and prints the totals of each account in each category."""

import csv
import sys

import pandas as pd  # type: ignore[import-untyped, import-not-found, unused-ignore]

KEYS = ["Account Name", "category"]
VALUES = ["ext price", "quantity"]

# Names such as "007" and "NA" stay as they are.
sales = pd.read_csv(sys.stdin.buffer, dtype=dict.fromkeys(KEYS, str), keep_default_na=False)
totals = sales.pivot_table(index=KEYS, values=VALUES, aggfunc="sum").reindex(columns=VALUES)
totals.to_csv(sys.stdout.buffer, float_format="%.2f", quoting=csv.QUOTE_ALL)
