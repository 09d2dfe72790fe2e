"""check_headers.py FOLDER COMPILER FLAG... writes a build.ninja that compiles each header alone.

A few headers are precompiled, and each other one starts from the largest of those that it includes.
So it sees nothing that it does not include itself, and the library is not parsed anew for each.
"""

import functools
import re
import shlex
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1] / "include"
HEADERS = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("**/*.hpp"))
PRECOMPILED = 20


@functools.cache
def reached_from(header: str) -> frozenset[str]:
    text = (ROOT / header).read_text() if header in HEADERS else ""
    included = re.findall(r"^#include <(.*)>", text, re.MULTILINE)
    return frozenset({header}).union(*map(reached_from, included))


def size(header: str) -> int:
    return len(reached_from(header)) if header else 0


def choose_bases() -> dict[str, str]:
    """For each header the one to start from, or none; a precompiled header has itself."""
    base = dict.fromkeys(HEADERS, "")

    def gainers(one: str) -> list[str]:
        return [h for h in HEADERS if one in reached_from(h) and size(base[h]) < size(one)]

    for _ in range(PRECOMPILED):
        best = max(
            HEADERS,
            key=lambda one: sum(size(one) - size(base[h]) for h in gainers(one)) - size(one),
        )
        base.update(dict.fromkeys(gainers(best), best))
    return base


def main() -> None:
    folder = Path(sys.argv[1])
    lines = ["rule alone", f"  command = {shlex.join(sys.argv[2:])} $how $in"]
    for header, base in choose_bases().items():
        unit = folder / f"{header}.unit"
        unit.parent.mkdir(parents=True, exist_ok=True)
        unit.write_text(f"#include <{header}>\n")
        if base == header:
            lines.append(f"build {header}.pch: alone {header}.unit")
            lines.append(f"  how = -fpch-instantiate-templates -o {header}.pch -x c++-header")
        else:
            lines.append(f"build {header}: alone {header}.unit{f' | {base}.pch' if base else ''}")
            lines.append(
                f"  how = -fsyntax-only{f' -include-pch {base}.pch' if base else ''} -x c++"
            )
    (folder / "build.ninja").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
