"""sales_report.py PROGRAM CASE compares all that the example writes with what pandas gives."""

import contextlib
import io
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path

import openpyxl
import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "support"))
from database_servers import postgres
from smtp_server import Delivery, SmtpServer

SALES = ROOT / "examples" / "sales"
PROGRAM = os.path.abspath(sys.argv[1])


def read_csv(source, **options):
    names = dict.fromkeys(["name", "Account Name"], str)
    return pd.read_csv(source, dtype=names, keep_default_na=False, **options)


def expected(sales):
    """The pivot under the example's rules, and the positions of the rows that break them."""
    tidy = [unicodedata.normalize("NFC", " ".join(name.split())) for name in sales["name"]]
    sales = sales.assign(name=tidy)
    dated = pd.to_datetime(sales["date"], errors="coerce").notna()
    good = dated & (sales["unit price"] > 10) & (sales["quantity"] > 0)
    table = sales[good].pivot_table(
        index="name",
        columns="category",
        values=["ext price", "quantity"],
        aggfunc="sum",
        fill_value=0,
    )
    table.columns = ["_".join(names) for names in table.columns]
    return table.round(2).rename_axis("Account Name").reset_index(), list(sales.index[~good])


def sample_orders():
    orders = json.loads((SALES / "orders.json").read_bytes())["orders"]
    sales = pd.json_normalize(orders, "items", ["date", ["account", "name"]])
    return expected(sales.rename(columns={"account.name": "name"}))


def check_same(found, table):
    pd.testing.assert_frame_equal(found, table, check_dtype=False, check_exact=True)


def check_workbook(data, table):
    values, keys, *rows = openpyxl.load_workbook(io.BytesIO(data))["Sales"].values
    assert [name for name in values[1:] if name] == ["ext price", "quantity"], values
    assert list(keys[1:]) == [name.split("_")[1] for name in table.columns[1:]], keys
    check_same(pd.DataFrame(rows, columns=table.columns), table)


def check_files(out, table):
    check_same(read_csv(out / "report.csv"), table)
    check_workbook((out / "report.xlsx").read_bytes(), table)
    check_workbook(Delivery((out / "report.eml").read_bytes()).attachments["report.xlsx"], table)


def check_without_servers(out, printed, table):
    check_files(out, table)
    with contextlib.closing(sqlite3.connect(out / "sales.db")) as database:
        stored = pd.read_sql("SELECT * FROM report", database)
    check_same(stored.astype(dict.fromkeys(table.columns[1:], float)), table)
    assert all(word in printed for word in [*table.columns, *table["Account Name"]]), printed


def run(folder, *arguments, status=0, **settings):
    usual = {name: value for name, value in os.environ.items() if not name.startswith("SALES_")}
    done = subprocess.run(
        [PROGRAM, *arguments],
        cwd=folder,
        env=usual | settings,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def check_csv(folder, path):
    table, bad = expected(read_csv(path))
    check_without_servers(folder / "out", run(folder, path, "out"), table)
    lines = pd.read_csv(folder / "out" / "rejects.csv")["line"]
    assert sorted(set(lines)) == [row + 2 for row in bad]


def default(folder):
    """With no arguments, and with a python3 first in PATH that has no pandas."""
    (folder / "python3").symlink_to("/bin/false")
    printed = run(folder, PATH=f"{folder}:{os.environ['PATH']}")
    table, bad = sample_orders()
    out = folder / "sales_report_out"
    check_without_servers(out, printed, table)
    assert len(pd.read_csv(out / "rejects.csv")) == len(bad) == 3

    assert "exited with status 1" in run(folder, status=1, SALES_PYTHON="/bin/false")
    check_without_servers(out, printed, table)


def csv(folder):
    """The second run replaces the outputs of the first, with other columns."""
    check_csv(folder, SALES / "sales.csv")
    lines = ["name,category,quantity,unit price,ext price,date"]
    for name in ["007", "NA", '" padded "', "=6*7", "Zoë", "Zoe\u0308\u00a0"]:
        lines.append(f"{name},Hat,3,10.10,30.30,2024-05-06 07:08:09")
    (folder / "odd.csv").write_text("\n".join(lines), encoding="utf-8")
    check_csv(folder, folder / "odd.csv")

    (folder / "none.csv").write_text(lines[0])
    assert "no rows" in run(folder, "none.csv", "out", status=1)
    check_files(folder / "out", expected(read_csv(folder / "odd.csv"))[0])
    check_formats(folder)


def check_formats(folder):
    sales = read_csv(SALES / "sales.csv")
    sales.to_json(folder / "sales.JSON", orient="records")
    sales.to_excel(folder / "sales.xlsx", index=False)
    sales.rename(columns=lambda name: name.replace(" ", "_")).to_xml(
        folder / "sales.xml", index=False, parser="etree"
    )
    for name in ["sales.JSON", "sales.xlsx", "sales.xml"]:
        run(folder, name, f"{name}.out")
        check_files(folder / f"{name}.out", expected(sales)[0])


def corpus(folder):
    if not os.environ.get("PENSTOCK_CORPUS"):
        sys.exit(77)
    root = Path(os.environ["PENSTOCK_CORPUS"]).resolve()
    check_csv(folder, root / "pbpython-sales" / "sample-sales-tax.csv")


def servers(folder):
    table, _ = sample_orders()
    with postgres() as database, SmtpServer() as smtp:
        assert "needs the addresses" in run(folder, status=1, SALES_SMTP=smtp.url)
        printed = run(
            folder,
            SALES_DATABASE=database.url,
            SALES_SMTP=smtp.url,
            SALES_MAIL_FROM="from@example.com",
            SALES_MAIL_TO="to@example.com",
        )
        stored = database.query('SELECT * FROM report ORDER BY "Account Name"')
        types = database.query('SELECT pg_typeof("ext price_Belt") FROM report LIMIT 1')
    check_same(read_csv(io.StringIO(stored), names=table.columns), table)
    assert types == "numeric\n", types
    assert database.url not in printed
    (delivery,) = smtp.deliveries
    assert (delivery.sender, delivery.recipients) == ("from@example.com", ["to@example.com"])
    check_workbook(delivery.attachments["report.xlsx"], table)
    check_files(folder / "sales_report_out", table)
    assert not (folder / "sales_report_out" / "sales.db").exists()


with tempfile.TemporaryDirectory() as temporary:
    cases = {case.__name__: case for case in [default, csv, corpus, servers]}
    cases[sys.argv[2]](Path(temporary))
