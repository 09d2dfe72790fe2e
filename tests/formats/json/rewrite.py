"""Reads the JSON and JSON Lines in a folder strictly, and writes them again in Python's spelling."""

import json
import sys
from decimal import Decimal
from pathlib import Path


def refuse(word):
    raise ValueError(f"{word} is not JSON")


def load(text):
    return json.loads(text, parse_float=Decimal, parse_constant=refuse)


folder = Path(sys.argv[1])
rows = load((folder / "ours.json").read_bytes())["rows"]
assert rows == [load(line) for line in (folder / "ours.jsonl").read_bytes().splitlines()]
assert all(isinstance(row["whole"], int) and isinstance(row["money"], Decimal) for row in rows)

# Python writes a Decimal only as a string, which a numeric column takes too.
with (folder / "python.json").open("w", encoding="utf-8") as out:
    json.dump(rows, out, default=str, indent=4, sort_keys=True, ensure_ascii=False)
(folder / "python.jsonl").write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
