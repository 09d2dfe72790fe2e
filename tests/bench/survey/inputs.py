"""Writes the inputs of the survey: the sales in several formats, and in shapes that are less usual."""

import gzip
from pathlib import Path

import make_data
import numpy as np
import polars as pl
from peers import COLUMNS

SPARSE = ["order id", "sku", "quantity", "unit price", "date", "note"]
CJK = list("東京大阪商事株式会社北海道物産한국무역电子科技")


def write_shapes(sales: pl.DataFrame, rng: np.random.Generator, folder: Path) -> None:
    rows = sales.height

    def sometimes(share: float) -> pl.Series:
        return pl.Series(rng.random(rows) < share)

    sales.write_csv(folder / "quoted.csv", quote_style="non_numeric")
    sales.write_csv(folder / "all_quoted.csv", quote_style="always")
    sales.write_csv(folder / "crlf.csv", line_terminator="\r\n")
    long = sales.head(max(rows // 10, 100))
    long.with_columns(
        note=pl.concat_str(["Account Name", pl.lit(' said: "soon".\n')] * 30)
    ).write_csv(folder / "long_text.csv")
    prices = [pl.col(name) + rng.random(rows) for name in ("unit price", "ext price")]
    sales.with_columns(prices).write_csv(folder / "long_floats.csv")
    bad = pl.when(sometimes(0.25)).then(pl.lit("soon")).otherwise("date").alias("date")
    none = pl.when(sometimes(0.33)).then(0).otherwise("quantity").alias("quantity")
    sales.with_columns(bad, none).write_csv(folder / "half_bad.csv")
    names = {name: "".join(rng.choice(CJK, 9)) for name in sales["Account Name"].unique().sort()}
    sales.with_columns(pl.col("Account Name").replace(names)).write_csv(folder / "cjk.csv")
    dated = sales.with_columns(date=pl.lit("2024-01-31 10:00:00"))
    dated.select(pl.when(sometimes(0.1)).then(name) for name in SPARSE).write_csv(
        folder / "nulls.csv"
    )

    narrow = sales.head(max(rows // 10, 100))
    kinds = ["quantity", "unit price", "sku"]
    wide = {f"c{i:03}": narrow[kinds[i % 3]].shuffle(i) for i in range(200)}
    pl.DataFrame(wide).write_csv(folder / "wide.csv")
    (folder / "parts").mkdir()
    small = sales.head(max(rows // 10, 100))
    for number, part in enumerate(small.iter_slices(max(small.height // 1000, 10))):
        part.write_csv(folder / "parts" / f"{number:04}.csv")


def write_inputs(folder: Path, rows: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    names = make_data.company_names(rng, 3000)
    accounts = pl.DataFrame({"account number": range(100_000, 103_000), "Account Name": names})
    sales = make_data.sales(rng, accounts, rows).select(COLUMNS)
    folder.mkdir(parents=True)
    sales.write_csv(folder / "sales.csv")
    (folder / "sales.csv.gz").write_bytes(gzip.compress((folder / "sales.csv").read_bytes(), 6))
    sales.write_csv(folder / "sales.csv.zst", compression="zstd")
    sales.write_ndjson(folder / "sales.jsonl")
    sales.write_json(folder / "sales.json")
    changed = pl.col("quantity") + (pl.col("order id") % 100 == 0)
    sales.with_columns(changed).sample(fraction=1, shuffle=True, seed=seed).write_csv(
        folder / "changed.csv"
    )
    log = pl.format("order {}: sold {} x {}", "order id", "sku", "quantity")
    (folder / "sales.log").write_text("\n".join(sales.select(log).to_series()) + "\n")
    item = pl.format("<row><sku>{}</sku><quantity>{}</quantity></row>", "sku", "quantity")
    (folder / "sales.xml").write_text(
        "\n".join(["<rows>", *sales.select(item).to_series(), "</rows>"])
    )
    write_shapes(sales, rng, folder)
