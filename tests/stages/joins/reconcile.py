"""reconcile.py PROGRAM runs the example on its own inputs, and on copies with one thing changed."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

INPUTS = Path(__file__).parents[3] / "examples" / "reconcile"
CONTROLS = "Statements that differ from their control totals"


def run(*arguments):
    """The exit status, and the first two words of each row under each title."""
    done = subprocess.run([sys.argv[1], *arguments], capture_output=True, check=False, text=True)
    blocks = [block.splitlines() for block in done.stdout.strip().split("\n\n") if block]
    tables = {title: [":".join(row.split()[:2]) for row in rows[2:]] for title, *rows in blocks}
    return done.returncode, tables, done.stderr


def run_with(name, change):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(INPUTS, folder, dirs_exist_ok=True)
        path = Path(folder) / name
        if change:
            path.write_text(path.read_text().replace(*change))
        else:
            path.unlink()
        return run(folder)


# Two matches are three days apart and the cheque four; the second card payment finds its entry taken.
status, tables, _ = run()
assert status == 0
assert tables == {
    f"{CONTROLS}: 0": [],
    "Matched: 5": [f"2024-01.csv:{line}" for line in (2, 3, 4)]
    + ["2024-02.csv:2", "2024-02.csv:3"],
    "Only at the bank: 3": ["2024-01.csv:5", "2024-01.csv:6", "2024-02.csv:4"],
    "Only in the ledger: 2": ["ledger.csv:7", "ledger.csv:8"],
}, tables

status, tables, _ = run_with("ledger.csv", ("02-16", "02-17"))
assert (status, tables["Only in the ledger: 1"]) == (0, ["ledger.csv:8"]), tables

for name, change in [
    ("statements/2024-02.csv", ("315.75", "315.57")),
    ("statements/2024-02.csv", None),
    ("controls.csv", ("2024-02.csv,3,794.25\n", "")),
]:
    status, tables, _ = run_with(name, change)
    assert status == 1
    assert list(tables) == [f"{CONTROLS}: 1"], tables
    assert tables[f"{CONTROLS}: 1"][0].startswith("2024-02.csv"), tables

status, _, message = run_with("ledger.csv", ("02-16", "02-30"))
assert status == 1
assert "ledger.csv:7" in message, message
