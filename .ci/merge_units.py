"""merge_units.py FOLDER SOURCE... merges the sources into a few units there, for clang-tidy.

Going through the library's own code is most of the cost of each unit.
"""

import re
import sys
from pathlib import Path

# Each source goes into the first unit that has a start of its path.
UNITS = {
    "connectors": ("tests/connectors/", "tests/job/"),
    "programs": ("examples/", "tests/package/", "tests/support/"),
    "small": ("tests/bench/", "tests/compile_fail/", "tests/fuzz/"),
    "tests": ("",),
}


def includes_of(source: Path) -> list[str]:
    names = re.findall(r'^#include ([<"].*[>"])', source.read_text(), re.MULTILINE)
    beside = {name: (source.parent / name[1:-1]).resolve() for name in names}
    return [f'"{path}"' if path.is_file() else name for name, path in beside.items()]


def body_of(source: Path, number: int) -> str:
    """Test files have a namespace of their own; the others are given one."""
    if source.name.endswith("_test.cpp"):
        return f'#include "{source.resolve()}"\n'
    shared = re.findall(r"^namespace (bench|fuzz)\b", source.read_text(), re.MULTILINE)
    return (
        f"#define LLVMFuzzerTestOneInput fuzz_{number}\n"
        f"namespace source_{number} {{\n"
        + "".join(f"using namespace ::{name};\n" for name in shared)
        + f'#include "{source.resolve()}"\n}}\n#undef LLVMFuzzerTestOneInput\n'
    )


def unit_of(source: Path) -> str:
    needs_top_level = re.search(
        r"^(template (<>|decltype)|#define)", source.read_text(), re.MULTILINE
    )
    if needs_top_level and not source.name.endswith("_test.cpp"):
        return "alone_" + "_".join(source.with_suffix("").parts)
    return next(name for name, starts in UNITS.items() if str(source).startswith(starts))


def main() -> None:
    units: dict[str, list[Path]] = {}
    for source in map(Path, sys.argv[2:]):
        units.setdefault(unit_of(source), []).append(source)
    for name, sources in units.items():
        if name.startswith("alone_"):
            text = f'#include "{sources[0].resolve()}"\n'
        else:
            included = dict.fromkeys(each for source in sources for each in includes_of(source))
            text = "".join(f"#include {each}\n" for each in included)
            text += "".join(body_of(source, number) for number, source in enumerate(sources))
        (Path(sys.argv[1]) / f"{name}.cpp").write_text(text)


if __name__ == "__main__":
    main()
