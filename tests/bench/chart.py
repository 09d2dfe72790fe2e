"""Draws docs/speed.svg from the first table of docs/performance.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
LEFT, DOUBLING, ROW = 130, 85, 24
PEERS = "Polars|DuckDB|the sqlite3 shell"


def x_of(speedup: float) -> float:
    return round(LEFT + DOUBLING * math.log2(speedup), 1)


def main() -> None:
    table = (DOCS / "performance.md").read_text().split("\n## ")[1]
    rows = re.findall(rf"^\| `(\w+)` \|.*\| ({PEERS}) .*? \| ([\d.]+)x \|", table, re.MULTILINE)
    rows.sort(key=lambda row: -float(row[2]))
    bottom = 40 + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{bottom + 30}">',
        "<style>text { font: 13px sans-serif; fill: #222 }</style>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{LEFT}" y="20" style="font-weight: bold">Times as fast as the fastest peer, on two cores</text>',
    ]
    for tick in (1, 2, 4, 8, 16, 32):
        parts.append(f'<path d="M{x_of(tick)} 32V{bottom}" stroke="#ddd"/>')
        parts.append(
            f'<text x="{x_of(tick)}" y="{bottom + 18}" text-anchor="middle">{tick}x</text>'
        )
    for i, (name, peer, speedup) in enumerate(rows):
        y, end = 38 + ROW * i, x_of(float(speedup))
        parts.append(f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{name}</text>')
        parts.append(f'<path d="M{LEFT} {y + 8}H{end}" stroke="#2a6f97" stroke-width="16"/>')
        parts.append(f'<text x="{max(end, LEFT) + 6:.1f}" y="{y + 13}">{speedup}x {peer}</text>')
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
