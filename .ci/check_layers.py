"""Checks that each folder under include/penstock includes only from itself and those before it."""

import re
import sys
from pathlib import Path

LAYERS = ["value", "schema", "expr", "io", "engine", "stages", "formats", "connectors"]
LAYERS += ["runtime", "job"]
ROOT = Path(__file__).resolve().parents[1] / "include" / "penstock"


def may_include(layer: str, other: str) -> bool:
    if other not in LAYERS or (layer, other) == ("formats", "stages"):
        return False
    return LAYERS.index(other) <= LAYERS.index(layer)


def main() -> int:
    faults = 0
    for header in sorted(ROOT.glob("*/**/*.hpp")):
        name = header.relative_to(ROOT)
        for included in re.findall(r'#include (?:<penstock/|")(.*)[>"]', header.read_text()):
            if not may_include(name.parts[0], included.split("/")[0]):
                print(f"{name} may not include {included}")
                faults += 1
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main())
