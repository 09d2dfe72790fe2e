"""The cases of the survey. Each names a workload of penstock-survey, and has the peers' versions of it."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
from peers import SQL_VALID, STAMP, DuckDB, Polars

Peer = Callable[[Path, Path], object]
c = pl.col


@dataclass(frozen=True)
class Case:
    workload: str
    peers: dict[str, Peer]
    input: str = ""  # within the data folder
    suffix: str = ".csv"
    ordered: bool = True
    piped: bool = False


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_csv(path, schema_overrides={"note": pl.String, "date": pl.String})


def sql_scan(path: Path) -> str:
    return f"read_csv('{path}', types={{'date': 'VARCHAR', 'note': 'VARCHAR'}})"


def rewrite(rows: pl.LazyFrame, out: Path) -> None:
    Polars.valid(rows).with_columns(boxes=c("quantity") * 2).sink_csv(out, datetime_format=STAMP)


def sql_rewrite(path: Path, out: Path) -> None:
    DuckDB.copy(f"SELECT *, quantity * 2 boxes FROM {sql_scan(path)} WHERE {SQL_VALID}", out)


def divert(path: Path, out: Path) -> None:
    good = c("date").str.to_datetime(STAMP, strict=False).is_not_null()
    good &= (c("unit price") > 10) & (c("quantity") > 0)
    rows = scan(path).with_row_index("line").collect().lazy()
    rows.filter(~good).sink_csv(f"{out}.rejects")
    rewrite(rows.drop("line"), out)


def piped(work: Callable[[pl.LazyFrame, Path], None]) -> Peer:
    def run(path: Path, out: Path) -> None:
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
            work(pl.read_csv(cat.stdout.read(), schema_overrides={"note": pl.String}).lazy(), out)

    return run


def shape_cases() -> dict[str, Case]:
    shapes = ["quoted", "all_quoted", "crlf", "long_text", "long_floats", "half_bad", "cjk"]
    files = {"plain": "sales.csv"} | {name: f"{name}.csv" for name in shapes}
    files |= {"small_files": "parts/*.csv", "gzip": "sales.csv.gz", "zstd": "sales.csv.zst"}
    pivots = {
        "polars": lambda path, out: Polars().pivot(scan(path), out),
        "duckdb": lambda path, out: DuckDB().pivot(sql_scan(path), out),
    }
    rewrites = {"polars": lambda path, out: rewrite(scan(path), out), "duckdb": sql_rewrite}
    cases = {f"{name} pivot": Case("pivot", pivots, file) for name, file in files.items()}
    cases |= {f"{name} rewrite": Case("rewrite", rewrites, file) for name, file in files.items()}

    def alone(workload: str, file: str, work: Peer, **options: bool) -> Case:
        return Case(workload, {"polars": work}, file, **options)

    def sparse(path: Path, out: Path) -> None:
        types = {"order id": pl.Int64, "quantity": pl.Int64, "unit price": pl.Float64}
        rows = pl.scan_csv(path, infer_schema=False, schema_overrides=types)
        rows.with_columns(c("date").str.to_datetime(STAMP)).sink_csv(out, datetime_format=STAMP)

    def wide(path: Path, out: Path) -> None:
        pl.scan_csv(path).with_columns(sum=c("c000") + c("c198")).sink_csv(out)

    return cases | {
        "pipe pivot": alone("pivot", "sales.csv", piped(Polars().pivot), piped=True),
        "pipe rewrite": alone("rewrite", "sales.csv", piped(rewrite), piped=True),
        "half_bad divert": alone("divert", "half_bad.csv", divert),
        "nulls rewrite": alone("sparse", "nulls.csv", sparse),
        "wide rewrite": alone("wide", "wide.csv", wide),
        "untyped": alone(
            "untyped",
            "sales.csv",
            lambda path, out: pl.scan_csv(path, infer_schema=False).sink_csv(out),
        ),
    }


def from_sales(name: str, query: Callable[[pl.LazyFrame], pl.LazyFrame], **options: bool) -> Case:
    return Case(
        name, {"polars": lambda data, out: query(scan(data / "sales.csv")).sink_csv(out)}, **options
    )


def calendar(rows: pl.LazyFrame) -> pl.LazyFrame:
    dates = rows.select(c("date").str.to_datetime(STAMP, strict=False, cache=False)).drop_nulls()
    when = c("date").dt
    return dates.select(when.to_string(STAMP), month=when.month(), weekday=when.weekday())


def unique(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows.select("order id").filter(c("order id").is_first_distinct())


def window(rows: pl.LazyFrame) -> pl.LazyFrame:
    so_far = c("quantity").cum_sum().over("account number").alias("so far")
    before = c("quantity").shift().over("account number").alias("before")
    return rows.select("account number", "quantity", so_far, before)


ORDERED = {
    "filter": lambda rows: rows.filter(c("category") == "Shirt", c("quantity") > 10),
    "select": lambda rows: rows.select(item="sku", quantity="quantity"),
    "arithmetic": lambda rows: rows.select(net=c("ext price") / 1.19 - c("unit price")),
    "upper": lambda rows: rows.select(c("Account Name").str.to_uppercase()),
    "replace_text": lambda rows: rows.select(
        name=c("Account Name").str.replace_all("an", "AN", literal=True)
    ),
    "contains": lambda rows: rows.filter(
        c("Account Name").str.contains("ranlo", literal=True)
    ).select("order id"),
    "matches": lambda rows: rows.filter(c("sku").str.contains(r"^S-\d*[05]$")).select("order id"),
    "calendar": calendar,
    "fill_null": lambda rows: rows.select(c("note").fill_null("none")),
    "fill_down": lambda rows: rows.select("order id", c("note").forward_fill()),
    "map_values": lambda rows: rows.select(
        c("category").replace_strict({"Shirt": "top", "Hat": "head"}, default="other")
    ),
    "split": lambda rows: rows.select(
        c("sku").str.split_exact("-", 1).struct.rename_fields(["letter", "number"])
    ).unnest("sku"),
    "explode": lambda rows: rows.select(c("sku").str.split("-")).explode("sku", empty_as_null=True),
    "number_rows": lambda rows: rows.select("sku").with_row_index("n", 1),
    "distinct": lambda rows: rows.select("sku").unique(maintain_order=True),
    "unique": unique,
    "top": lambda rows: rows.sort("ext price", "order id", descending=[True, False]).head(100),
    "sort_numbers": lambda rows: rows.select("order id", "ext price").sort(
        "ext price", descending=True, maintain_order=True
    ),
    "window": window,
    "lead": lambda rows: rows.select(
        "account number", "quantity", next=c("quantity").shift(-1).over("account number")
    ),
}
UNORDERED = {
    "unpivot": lambda rows: rows.unpivot(
        ["unit price", "ext price"], index="order id", variable_name="name"
    ),
    "statistics": lambda rows: rows.group_by("Account Name").agg(
        mean=pl.mean("ext price"), deviation=pl.std("ext price")
    ),
    "median": lambda rows: rows.group_by("category").agg(pl.median("ext price")),
    "count_distinct": lambda rows: rows.group_by("category").agg(pl.n_unique("sku")),
    "group_unique": lambda rows: rows.group_by("order id").agg(pl.sum("quantity")),
}


def orders(path: Path) -> pl.LazyFrame:
    return scan(path).select("order id", "quantity")


def large_join(data: Path) -> pl.LazyFrame:
    later = orders(data / "changed.csv").rename({"quantity": "later"})
    return orders(data / "sales.csv").join(later, on="order id")


def compare_with(data: Path, out: Path) -> None:
    changed = large_join(data).filter(c("quantity") != c("later"))
    changed.select("order id", old="quantity", new="later").sink_csv(out)


def concat(data: Path, out: Path) -> None:
    pl.concat([orders(data / "sales.csv"), orders(data / "changed.csv")]).sink_csv(out)


def tee(data: Path, out: Path) -> None:
    rows = scan(data / "sales.csv")
    totals = rows.group_by("category").agg(pl.sum("quantity"))
    pl.collect_all([totals.sink_csv(out, lazy=True), rows.sink_csv(f"{out}.all", lazy=True)])


def partitioned(data: Path, out: Path) -> None:
    scan(data / "sales.csv").sink_csv(pl.PartitionBy(f"{out}.parts", key="category"), mkdir=True)


def stage_cases() -> dict[str, Case]:
    cases = {name: from_sales(name, query) for name, query in ORDERED.items()}
    cases |= {name: from_sales(name, query, ordered=False) for name, query in UNORDERED.items()}
    others = {"large_join": lambda data, out: large_join(data).sink_csv(out)}
    others |= {work.__name__: work for work in (compare_with, concat, tee)}
    cases |= {name: Case(name, {"polars": work}, ordered=False) for name, work in others.items()}
    return cases | {"partitioned": Case("partitioned", {"polars": partitioned}, suffix="")}


def read_lines(data: Path, out: Path) -> None:
    pattern = r"^order (?<id>\d+): sold (?<sku>\S+) x (?<quantity>-?\d+)$"
    rows = (
        pl.scan_lines(data / "sales.log")
        .select(c("line").str.extract_groups(pattern))
        .unnest("line")
    )
    rows.rename({"id": "order id"}).cast({"order id": pl.Int64, "quantity": pl.Int64}).sink_csv(out)


def format_cases() -> dict[str, Case]:
    def writing(
        workload: str, suffix: str, how: Callable[[pl.LazyFrame, Path], None], sql: str
    ) -> Case:
        peers = {
            "polars": lambda data, out: how(scan(data / "sales.csv"), out),
            "duckdb": lambda data, out: duckdb.sql(
                f"COPY (FROM {sql_scan(data / 'sales.csv')}) TO '{out}' ({sql})"
            ),
        }
        return Case(workload, peers, suffix=suffix)

    def packed(name: str) -> Callable[[pl.LazyFrame, Path], None]:
        return lambda rows, out: rows.sink_csv(out, compression=name)

    def reading(workload: str, file: str, how: Callable[[Path], pl.LazyFrame]) -> Case:
        peers = {
            "polars": lambda data, out: how(data / file).sink_csv(out),
            "duckdb": lambda data, out: DuckDB.copy(
                f"FROM read_json('{data / file}', timestampformat='none')", out
            ),
        }
        return Case(workload, peers)

    return {
        "write gzip": writing("write_csv", ".csv.gz", packed("gzip"), "FORMAT csv"),
        "write zstd": writing("write_csv", ".csv.zst", packed("zstd"), "FORMAT csv"),
        "write jsonl": writing("write_jsonl", ".jsonl", pl.LazyFrame.sink_ndjson, "FORMAT json"),
        "write json": writing(
            "write_json",
            ".json",
            lambda rows, out: rows.collect().write_json(out),
            "FORMAT json, ARRAY",
        ),
        "write xml": Case("write_xml", {}, suffix=".xml"),
        "read jsonl": reading("read_jsonl", "sales.jsonl", pl.scan_ndjson),
        "read json": reading("read_json", "sales.json", lambda path: pl.read_json(path).lazy()),
        "read xml": Case("read_xml", {}),
        "read lines": Case("read_lines", {"polars": read_lines}),
    }


def boxes(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows.filter(c("quantity") > 10).group_by("category").agg(boxes=(c("quantity") * 2).sum())


def door_cases() -> dict[str, Case]:
    doors = ["expressions", "structs", "lambdas", "pure_lambdas", "owning_lambdas", "iteration"]
    doors += ["called_fragment", "declared_fragment", "vector"]
    return {name: from_sales(name, boxes, ordered=False) for name in doors}


def through_script(rows: pl.LazyFrame) -> pl.LazyFrame:
    """The peers have no plug-ins in other processes, so Polars feeds the same script."""
    table = rows.select("category", "quantity").collect()
    items = table.select(item=pl.struct("quantity")).with_row_index("id", 1).write_ndjson()
    script = ["python3", Path(__file__).with_name("cap.py")]
    printed = subprocess.check_output(script, input=b"{}\n" + items.encode())
    answers = pl.read_ndjson(printed.split(b"\n", 1)[1])["items"]
    return table.with_columns(answers.list.first().struct.field("quantity")).lazy()


def job_cases() -> dict[str, Case]:
    def job(
        name: str, first: Callable[[pl.LazyFrame], pl.LazyFrame], file: str = "sales.csv"
    ) -> Case:
        peers = {"polars": lambda path, out: boxes(first(scan(path))).sink_csv(out)}
        return Case(name, peers, file, ordered=False)

    rules = c("quantity").is_between(1, 1000), c("category") != "Socks"
    cases = [
        job("job", lambda rows: rows),
        job("text_rules", lambda rows: rows.filter(*rules)),
        job("class_plugin", lambda rows: rows.with_columns(c("quantity").clip(upper_bound=40))),
        job("script_plugin", through_script, "parts/*.csv"),
    ]
    return {case.workload: case for case in cases}


CASES = shape_cases() | stage_cases() | format_cases() | door_cases() | job_cases()
