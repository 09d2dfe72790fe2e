"""upload.py PROGRAM uses the upload example as a platform would, through its command line."""

import csv
import io
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[3]
sys.path[:0] = [str(ROOT / "tests" / "support"), str(ROOT / "examples" / "upload")]
import demo
from database_servers import postgres

PROGRAM = os.path.abspath(sys.argv[1])
RULES = ["--rules", f"employees={demo.HERE / 'employees.rules'}"]
LEAP_DAY = ["--set", "parking.day=2024-02-29"]


def upload(*arguments, code=0):
    """What the program prints: its output, or if it fails, its complaint."""
    done = subprocess.run(
        [PROGRAM, *arguments], capture_output=True, check=False, env=demo.ENVIRONMENT, text=True
    )
    assert done.returncode == code, (arguments, done.returncode, done.stderr)
    return done.stderr if code else done.stdout


def table_of(text):
    return [line.split("\t") for line in text.splitlines()]


def check_describing():
    assert [name for name, _ in table_of(upload("list"))] == ["parking", "employees", "lots"]
    assert table_of(upload("fields", "parking"))[3:] == [
        ["entered", "instant", "required"],
        ["left", "instant", "optional"],
        ["fee", "decimal<2>", "required"],
    ]
    assert "spaces = models.IntegerField()" in upload("fields", "lots", "--as", "django")
    assert "`spaces` INT NOT NULL" in upload("fields", "lots", "--as", "mariadb")
    assert table_of(upload("settings", "parking", "lots", "--set", "lots.timezone=UTC")) == [
        ["parking", "day", "type"],
        ["parking", "parking_url", "missing"],
        ["parking", "timezone", "catalog"],
        ["lots", "path", "instance"],
        ["lots", "timezone", "instance"],
    ]


def check_mistakes(sources):
    for arguments, words in [
        (["load", "x.db"], "missing: parking needs parking_url; employees needs hr_database"),
        (["lod"], "the valid ones are list, fields, settings, rows, load"),
        (["rows", "lot"], "the valid ones are parking, employees, lots"),
        (["rows", "lots", "--limt", "1"], "--limit"),
        (["fields", "lots", "--as", "yaml"], "django, json-schema"),
        (["rows", "lots", "--set", "zone=UTC"], "day, hr_database, parking_url, path, timezone"),
        (["rows", "lots", "--set", "day=2024-02-29"], "has its own value"),
        (["rows", "lots", "--set", "timezone=Asia"], '"Asia"'),
        (["rows", "lots", "--rule", "lots=1 < space"], 'position 5: there is no column "space"'),
        (["load", "x.db", "lots", "lots"], "named twice"),
        (["load", "x.csv", *sources, "--discard-bad-rows"], "x.csv"),
    ]:
        assert words in upload(*arguments, code=2), arguments
    assert "breaks the rule left >= entered" in upload("load", "x.db", *sources, code=3)
    assert not list(Path().glob("x.*"))
    upload("load", "x.db", "--summary", "failed.json", code=2)
    assert "settings are missing" in Path("failed.json").read_text()
    secret = [*sources[2:], "--set", "parking_url=http://u:hush@127.0.0.1/r?key=hush"]
    shown = upload("load", "x.db", *secret, "--explain") + upload("settings", *secret)
    assert "table(employees)" in shown
    assert "hush" not in shown


def check_rows(sources):
    def yesterday():
        return str(datetime.now(timezone(timedelta(hours=8))).date() - timedelta(days=1))

    days = {yesterday()}
    text = upload("rows", "parking", *sources, "--format", "jsonl", "--discard-bad-rows")
    days.add(yesterday())
    rows = [json.loads(line) for line in text.splitlines()]
    assert [row["id"] for row in rows] == [1001, 1003]
    assert rows[1]["entered"] in {f"{day}T15:45:00Z" for day in days}
    for row in rows:
        jsonschema.validate(row, json.loads(upload("fields", "parking", "--as", "json-schema")))

    header = "lot_id,name,spaces,inspected\n"
    assert (
        upload("rows", "lots", "--limit", "1") == header + "1,North gate,120,2024-03-01T01:00:00Z\n"
    )
    small = ["--rule", "lots=spaces < 100", "--rule", "lots=name != ''", "--discard-bad-rows"]
    upload("load", "{table}.csv", "lots", *small, "--set", "lots.timezone=UTC")
    assert Path("lots.csv").read_text() == header + "2,Station,85,2024-03-02T06:30:00Z\n"


def check_sqlite(sources):
    load = ["load", "warehouse.db", *sources, *RULES, *LEAP_DAY, "--rejects", "rejects.csv"]
    upload(*load)
    assert "the table exists" in upload(*load, code=2)
    upload(*load, "--mode", "replace")
    warehouse = sqlite3.connect("warehouse.db")
    assert warehouse.execute("SELECT * FROM parking").fetchall() == [
        (1001, 1, "A-12345", "2024-02-28 23:30:00+00:00", "2024-02-29 01:10:00+00:00", 12.5),
        (1003, 1, "C-24680", "2024-02-29 15:45:00+00:00", None, 0),
    ]
    assert warehouse.execute("SELECT empno FROM employees").fetchall() == [(7369,), (7788,)]
    assert warehouse.execute("SELECT name FROM lots").fetchall() == [("North gate",), ("Station",)]
    rejects = csv.DictReader(io.StringIO(Path("rejects.csv").read_text(encoding="utf-8-sig")))
    assert [each["rule"] for each in rejects] == [
        "left >= entered",
        "empno < 7800 and job in ('CLERK', 'ANALYST')",
        "satisfies(ename)",
        "sal > 0",
        "pay scale",
        "pay scale",
        "empno < 7800 and job in ('CLERK', 'ANALYST')",
    ]


def check_postgres(sources):
    """The printed DDL makes tables that take the rows, here in the database that staff is read from."""
    with postgres() as server:
        server.query((demo.HERE / "employees.sql").read_text())
        for table in "parking", "employees", "lots":
            server.query(upload("fields", table, "--as", "postgres"))
        load = ["load", server.url, *sources[:2], "--set", f"hr_database={server.url}", *LEAP_DAY]
        load += ["--mode", "append", "--rejects", server.url]
        upload(*load, "--max-bad-rows", "2", code=3)
        assert server.query("SELECT count(*) FROM parking") == "0\n"
        upload(*load)
        assert server.query("SELECT id, entered AT TIME ZONE 'UTC', fee FROM parking") == (
            "1001,2024-02-28 23:30:00,12.50\n1003,2024-02-29 15:45:00,0.00\n"
        )
        assert server.query("SELECT empno, comm FROM employees") == "7369,\n7654,\n7788,150.25\n"
        assert server.query("SELECT sum(spaces) FROM lots") == "205\n"


with tempfile.TemporaryDirectory() as name, demo.sources(Path(name)) as flags:
    os.chdir(name)
    assert "(2, 'Station', 85, '2024-03-01 22:30:00+00:00')" in upload()
    check_describing()
    for check in check_mistakes, check_rows, check_sqlite, check_postgres:
        check(flags)
