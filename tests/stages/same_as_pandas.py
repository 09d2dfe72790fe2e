"""Checks FOLDER/out.csv against the pivots that pandas makes of FOLDER/in.csv."""

import sys
from pathlib import Path

import pandas as pd

folder = Path(sys.argv[1])
rows = pd.read_csv(folder / "in.csv")
ours = pd.read_csv(folder / "out.csv", index_col="g")

functions = {
    name: name for name in ["sum", "count", "mean", "min", "max", "std", "median", "nunique"]
}
functions["quantile"] = lambda values: values.quantile(0.9)
functions["first"] = lambda values: values.iloc[0]
functions["last"] = lambda values: values.iloc[-1]
for name, function in functions.items():
    theirs = rows.pivot_table("u" if name == "nunique" else "v", "g", "c", function, margins=True)
    part = ours.filter(regex=f"^{name}_").rename(columns=lambda label: label.split("_")[1])
    pd.testing.assert_frame_equal(part, theirs, check_dtype=False, check_names=False, rtol=1e-11)
