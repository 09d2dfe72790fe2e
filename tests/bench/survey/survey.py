"""Times many shapes, stages, formats and ways of calling beside the peers, and checks the answers.

Neither side's start-up counts: PROGRAM times its work in a new process, and the peers run warm in this one.
Exits 1 if an answer differs or a peer is faster.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
import duckdb
import polars as pl
from cases import CASES, Case
from inputs import write_inputs
from polars.testing import assert_frame_equal


def run_ours(program: str, case: Case, source: Path, out: Path) -> float:
    if not case.piped:
        return float(subprocess.check_output([program, case.workload, source, out]))
    with subprocess.Popen(["cat", source], stdout=subprocess.PIPE) as cat:
        return float(subprocess.check_output([program, case.workload, "-", out], stdin=cat.stdout))


def answer(out: Path, case: Case) -> pl.DataFrame:
    if not case.suffix:
        parts = [path for path in out.parent.rglob("*") if path.is_file()]
        table = pl.concat(pl.read_csv(path, infer_schema=False) for path in parts).sort("order id")
    else:
        read = {".json": pl.read_json, ".jsonl": pl.read_ndjson}.get(case.suffix, pl.read_csv)
        table = read(out, infer_schema_length=10_000)
    table = table.select(sorted(table.columns))
    return table if case.ordered else table.sort(pl.exclude(pl.Float64), pl.all())


def survey(program: str, data: Path, name: str, runs: int, scratch: Path) -> float | None:
    """Prints one table row. Returns the speed-up, 0 for a wrong answer, or none without a peer."""
    case = CASES[name]
    works = case.peers | {"ours": lambda source, out: run_ours(program, case, source, out)}
    outs = {who: scratch / who / f"out{case.suffix}" for who in works}

    def timed(who: str) -> float:
        shutil.rmtree(outs[who].parent, ignore_errors=True)
        outs[who].parent.mkdir()
        duckdb.sql("DROP TABLE IF EXISTS long")
        start = time.perf_counter()
        reported = works[who](data / case.input, outs[who])
        return reported if who == "ours" else time.perf_counter() - start

    rounds = [{who: timed(who) for who in works} for _ in range(runs + 1)][1:]
    seconds = {who: statistics.median(each[who] for each in rounds) for who in works}
    figures = "  ".join(f"{who} {1000 * seconds[who]:.1f} ms" for who in reversed(works))
    if not case.peers:
        print(f"{name:21}{'':9}{figures}", flush=True)
        return None
    speedup = min(seconds[peer] for peer in case.peers) / seconds["ours"]
    print(f"{name:21}{speedup:6.2f}x  {figures}", flush=True)
    try:
        tables = answer(outs["ours"], case), answer(outs["polars"], case)
        assert_frame_equal(*tables, check_dtypes=False, rel_tol=1e-10, abs_tol=1e-6)
    except AssertionError as difference:
        print(f"WRONG ANSWER: {difference}")
        return 0
    return speedup


def summarise(speedups: dict[str, float]) -> None:
    slower = sum(speedup < 1 for speedup in speedups.values())
    mean = statistics.geometric_mean(speedups.values())
    print(f"{len(speedups)} beside a peer: geometric mean {mean:.2f}x, {slower} slower")
    worst = sorted(speedups, key=speedups.__getitem__)[:5]
    print("the worst:", ", ".join(f"{name} {speedups[name]:.2f}x" for name in worst))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("cache", type=Path, help="where the inputs are kept")
    parser.add_argument("cases", nargs="*", default=[""], help="patterns of their names")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=7)
    args = parser.parse_intermixed_args()
    data = args.cache / f"survey-{args.seed}-{args.rows}"
    if not data.exists():
        partial = data.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        write_inputs(partial, args.rows, args.seed)
        partial.rename(data)
    names = [name for name in CASES if any(re.search(each, name) for each in args.cases)]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        results = {
            name: survey(args.program, data, name, args.runs, Path(scratch)) for name in names
        }
    wrong = [name for name, speedup in results.items() if speedup == 0]
    speedups = {name: speedup for name, speedup in results.items() if speedup}
    print(f"{len(results)} cases on {args.rows} rows; wrong answers: {', '.join(wrong) or 'none'}")
    if speedups:
        summarise(speedups)
    sys.exit(bool(wrong) or min(speedups.values(), default=1) < 1)


if __name__ == "__main__":
    main()
