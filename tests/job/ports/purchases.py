"""purchases.py PROGRAM CASE runs the purchases example as an operator would."""

import contextlib
import csv
import gzip
import http.server
import io
import json
import os
import pty
import random
import select
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(TESTS / "support"))
import database_servers

PROGRAM = os.path.abspath(sys.argv[1])
DATA = TESTS.parent / "examples" / "purchases"
HEADER = "user_id,product_id,quantity,day\n"
SPENDING = """user_id,name,country,purchases,spent
1,Ada,GB,3,55.99
2,Björn,SE,2,43.50
3,Chidi,NG,1,18.50
4,Dana,GB,1,49.98
"""
COUNTRIES = "country,users,spent\nGB,2,105.97\nSE,1,43.50\nNG,1,18.50\n"
USAGE, BAD_DATA, OUTSIDE, UNDELIVERED = 2, 3, 4, 5


def run(*arguments, code=0, **more):
    done = subprocess.run(
        [PROGRAM, *arguments], check=False, capture_output=True, text=True, timeout=120, **more
    )
    assert done.returncode == code, done
    return done


def refused(code, words, *arguments):
    done = run(*arguments, code=code)
    assert words in done.stderr and done.stderr.count("\n") == 1, done
    assert not done.stdout, done
    return done.stderr


@contextlib.contextmanager
def start(*arguments, **more):
    # In the background, Ctrl-C is ignored, and a child would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([PROGRAM, *arguments], stderr=subprocess.PIPE, **more) as job:
        try:
            yield job
        finally:
            job.kill()


def rows_in(database, table):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(f"SELECT * FROM {table}").fetchall()


def many_purchases(users=20_000):
    """Writes inputs whose result is larger than a pipe's buffer, and returns their options."""
    rng = random.Random(6)
    people = (f"{i},user {i},{rng.choice(['GB', 'NG', 'SE'])}\n" for i in range(users))
    Path("users.csv").write_text("user_id,name,country\n" + "".join(people))
    bought = (f"{i},{rng.randint(10, 12)},{rng.randint(1, 5)},2024-05-01\n" for i in range(users))
    Path("purchases.csv").write_text(HEADER + "".join(bought))
    return ["--input", "users=users.csv", "--input", "purchases=purchases.csv"]


def defaults():
    done = run()
    assert (done.stdout, done.stderr) == (SPENDING, ""), done
    assert run("--threads", "1", "--memory", "64M").stdout == SPENDING
    assert run("by-country", "--input", "spending=-", input=SPENDING).stdout == COUNTRIES
    late = run("--param", "since=2024-03-07").stdout
    assert late.splitlines()[1:] == ["2,Björn,SE,1,18.50", "1,Ada,GB,1,18.50"], late

    help_text = run("--help").stdout
    for words in ("--input", "--resume", "The price list", "users.csv", "since (date)", "jsonl"):
        assert words in help_text, words
    assert "required" in run("by-country", "--help").stdout

    untouched = ["--output", "spending=out.csv", "--rejects", "rejects.csv"]
    plan = run("--explain", "--input", "users=missing.csv", *untouched).stdout
    assert "extract csv(missing.csv)" in plan and plan.endswith("write csv(out.csv)\n"), plan
    preview = run("--limit", "2", "--checkpoints", "saved", *untouched).stdout.splitlines()
    assert [line.split() for line in preview[3:]] == [
        line.split(",") for line in SPENDING.splitlines()[1:3]
    ], preview
    run("--limit", "1", "--output", "spending=shop.db")
    assert not os.listdir(), os.listdir()

    first = json.loads(run("--describe", "--input", "users=missing.csv").stdout)
    assert list(first["inputs"]) == ["users", "products", "purchases"]
    assert first["params"]["since"]["default"] == "2024-01-01"
    second = json.loads(run("by-country", "--describe").stdout)
    assert second["inputs"]["spending"]["required"]
    assert second["inputs"]["spending"]["schema"] == first["outputs"]["spending"]["schema"]
    columns = second["outputs"]["countries"]["schema"]["properties"]
    assert {name: each["x-penstock-type"] for name, each in columns.items()} == {
        "country": "text",
        "users": "int64",
        "spent": "decimal<2>",
    }

    leader, follower = pty.openpty()
    subprocess.run([PROGRAM], check=True, stdout=subprocess.DEVNULL, stderr=follower)
    assert b"14 read, 4 written, 0 bad" in os.read(leader, 1 << 16)


def usage():
    Path("a.rules").write_text("user_id > 0\n")
    for words, *arguments in [
        ('"--inptu"; the valid ones are --help, --input, --output,', "--inptu", "users=a.csv"),
        ('"user"; the valid ones are users, products, purchases', "--input", "user=a.csv"),
        ('output "out"; the valid ones are spending', "--output", "out=a.csv"),
        ('output "out"; the valid ones are spending', "--mode", "out=append"),
        ('input "user"; the valid ones are users', "--rules", "user=a.rules"),
        ('"from"; the valid ones are since', "--param", "from=2024-01-01"),
        ('parameter since: "2024-02-30" is not a date', "--param", "since=2024-02-30"),
        ("the parameter since", "--param", "since=03/04/2024"),
        ("takes a name, then =", "--input", "a.csv"),
        ("given twice", "--input", "users=a.csv", "--input", "users=b.csv"),
        ("the location is empty", "--input", "users="),
        ("both be standard input", "--input", "users=-", "--input", "products=-"),
        ("no default for the input spending", "by-country"),
        ("include <penstock/xlsx.hpp>", "--output", "spending=a.xlsx"),
        ("include <penstock/odbc.hpp>", "--output", "spending=odbc:DSN=x"),
        ("only a table has write modes", "--output", "spending=a.csv", "--mode", "append"),
        ("valid ones are create, append,", "--output", "spending=a.db", "--mode", "add"),
        ("--threads", "--threads", "-1"),
        ("--threads", "--threads", "100000"),
        ("--memory", "--memory", "much"),
        ("--memory", "--memory", "-1G"),
        ("--limit is at least 1", "--limit", "0"),
        ("choose one", "--limit", "1", "--explain"),
        ("needs --rejects", "--max-bad-rows", "1"),
        ("needs --report", "--samples", "1"),
        ("warning", "--log-level", "loud"),
        ('a log level is set for "srot"', "--log-level", "srot=info"),
        ("cannot resume", "--resume"),
        ("--rule has no rule", "--rule", "users="),
    ]:
        refused(USAGE, words, *arguments)
    assert "two outputs" in run("--rejects", "-", code=USAGE).stderr
    Path("plugins.json").write_text(
        json.dumps({"p": {"file_location": "plugins.json", "stage": "nowhere"}})
    )
    refused(USAGE, "plugins.json", "--plugins", "plugins.json")
    assert sorted(os.listdir()) == ["a.rules", "plugins.json"]

    # None of these gets as far as a connection.
    url = "postgresql://me:hunter2@127.0.0.1/shop?password=hunter2"
    for arguments in [
        [url],
        ["--input", url],
        [f"--inptu=users={url}"],
        ["--input", f"users=jdbc:{url}"],
        ["--input", "users=host=127.0.0.1 password=hunter2"],
        ["--input", "users=postgresql://me:x#hunter=2@127.0.0.1/shop"],
        ["--input", "users=http://me:hunter2@127.0.0.1/users?key=hunter2"],
    ]:
        assert "hunter" not in refused(USAGE, "purchases: ", "--explain", *arguments)
    web = "spending=http://me:hunter2@127.0.0.1/a.csv?key=hunter2"
    plan = run("--explain", "--input", f"users={url}", "--output", web).stdout
    assert "postgres(shop).table(users)" in plan and "hunter" not in plan, plan


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        prices = list(csv.DictReader((DATA / "products.csv").read_text().splitlines()))
        is_known = self.headers["Authorization"] == "Bearer sesame"
        self.answer(200 if is_known else 403, json.dumps({"data": prices}).encode())

    def do_POST(self):
        self.server.posted = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.answer(200 if self.path == "/in.csv" else 400)

    def log_message(self, *arguments):
        pass


def locations():
    users = (DATA / "users.csv").read_text()
    Path("a#1.txt").write_text(users.replace(",", "|"), encoding="latin-1")
    Path("[a,b].CSV.gz").write_bytes(gzip.compress(users.encode()))
    assert run("--input", "users=a#1.txt#format=csv&delimiter=|&encoding=latin1").stdout == SPENDING
    assert run("--input", "users=[a,b].CSV.gz").stdout == SPENDING
    refused(OUTSIDE, "missing.csv: cannot open", "--input", "users=missing.csv")

    run("--output", "spending=out.jsonl.gz")
    lines = gzip.decompress(Path("out.jsonl.gz").read_bytes()).splitlines()
    assert [json.loads(line)["spent"] for line in lines] == [55.99, 43.5, 18.5, 49.98]
    assert run("by-country", "--input", "spending=out.jsonl.gz").stdout == COUNTRIES
    assert run("--output", "spending=-#format=tsv").stdout == SPENDING.replace(",", "\t")

    table = ["--output", "spending=shop.db"]
    run(*table)
    refused(USAGE, "the table exists", *table)
    for mode, count in [("append", 8), ("spending=replace", 4), ("upsert:user_id", 4)]:
        run(*table, "--mode", mode)
        assert len(rows_in("shop.db", "spending")) == count, mode
    assert run("by-country", "--input", "spending=sqlite:shop.db").stdout == COUNTRIES

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        os.environ |= {"no_proxy": "127.0.0.1", "TOKEN": "sesame"}
        prices = f"products={base}/prices#format=json&records=data"
        run("--input", f"{prices}&bearer_variable=TOKEN", "--output", f"spending={base}/in.csv")
        assert server.posted == SPENDING
        refused(OUTSIDE, "403", "--input", prices)
        refused(UNDELIVERED, "but not delivered", "--output", f"spending={base}/other.csv")
        server.shutdown()
    refused(UNDELIVERED, "no/s.json", "--output", "spending=a.csv", "--summary", "no/s.json")
    assert Path("a.csv").read_text() == SPENDING


def bad_rows():
    good = (DATA / "purchases.csv").read_text()
    Path("in.csv").write_text(good + "1,10,two,2024-03-09\n1,99,1,2024-03-09\n")
    Path("out.csv").write_text("old")
    wired = ["--input", "purchases=in.csv", "--output", "spending=out.csv"]
    watched = ["--summary", "summary.json", "--report", "report.html", "--log-file", "run.log"]
    refused(BAD_DATA, 'in.csv:9: column "quantity"', *wired, *watched)
    for name in ("summary.json", "report.html", "run.log"):
        assert "in.csv:9" in Path(name).read_text(), name
    run(*wired, "--discard-bad-rows", "--max-bad-rows", "1", code=BAD_DATA)
    run(*wired, "--discard-bad-rows", "--max-bad-share", "0.1", code=BAD_DATA)
    assert Path("out.csv").read_text() == "old"

    done = run(*wired, *watched, "--rejects", "rejects.csv", "--samples", "1")
    assert Path("out.csv").read_text() == SPENDING and "1 failed" in done.stderr, done
    rejects = csv.DictReader(Path("rejects.csv").read_text().splitlines())
    assert [(each["line"], each["column"]) for each in rejects] == [
        ("9", "quantity"),
        ("10", "price"),
    ]
    assert json.loads(Path("summary.json").read_text())["bad"] == 2
    assert "&quot;two&quot;" in Path("report.html").read_text()
    assert not run(*wired, "--rejects", "shop.db", "--log-level", "error").stderr
    assert len(rows_in("shop.db", "rejects")) == 2

    Path("a.rules").write_text("quantity < 4\n")
    Path("b.rules").write_text("user_id != 3\n")
    rules = ["--rules", "purchases=a.rules", "--rules", "purchases=b.rules"]
    refused(BAD_DATA, "purchases.csv:3: ", *rules)
    kept = run(*rules, "--discard-bad-rows").stdout
    assert "Chidi" not in kept and "Björn,SE,1,18.50" in kept, kept
    typed = ["--rule", "purchases=quantity < 4", "--rule", "purchases=user_id != 3"]
    assert run(*typed, "--discard-bad-rows").stdout == kept
    # A run that cannot even start does not leave the documents of an earlier one.
    refused(USAGE, "a.rules:1:1", "--rules", "users=a.rules", *watched)
    for name in ("summary.json", "report.html", "run.log"):
        assert "a.rules:1:1" in Path(name).read_text(), name
    assert not json.loads(Path("summary.json").read_text())["succeeded"]
    refused(USAGE, "two outputs", "--output", "spending=out.csv", "--report", "./out.csv")
    assert Path("out.csv").read_text() == SPENDING

    run("--checkpoints", "saved", "--diff-by", "user_id", "--diff-by", "day")
    assert list(Path("saved").glob("*.jsonl")) and list(Path("saved").glob("*.difference.csv"))


def signals():
    Path("out.csv").write_text("old")
    wired = ["--input", "purchases=-", "--log-level", "info", "--output"]
    for number, output in [(signal.SIGINT, "out.csv"), (signal.SIGTERM, "shop.db")]:
        with start(*wired, f"spending={output}", stdin=subprocess.PIPE) as job:
            # More than a pipe holds, so the job has begun to read when this returns.
            job.stdin.write((HEADER + "1,10,1,2024-03-01\n" * 20_000).encode())
            job.stdin.flush()
            job.send_signal(number)
            job.send_signal(number)
            assert job.wait(30) == 128 + number
            assert b"no output was changed" in job.stderr.read()
    assert Path("out.csv").read_text() == "old"
    assert set(os.listdir()) <= {"out.csv", "shop.db"}, os.listdir()
    assert not rows_in("shop.db", "sqlite_master")

    # Nobody reads the output.
    with start(*many_purchases(), "--summary", "summary.json", stdout=subprocess.PIPE) as job:
        assert select.select([job.stdout], [], [], 60)[0]
        time.sleep(0.2)
        job.terminate()
        assert job.wait(30) == 128 + signal.SIGTERM
    assert "interrupted" in Path("summary.json").read_text()

    # Nobody opens the other end.
    os.mkfifo("pipe.csv")
    for port in (["--input", "users=pipe.csv"], ["--output", "spending=pipe.csv"]):
        with start("--log-level", "info", *port, stdout=subprocess.DEVNULL) as job:
            assert b"started" in job.stderr.readline()
            time.sleep(0.2)
            job.terminate()
            assert job.wait(30) == 128 + signal.SIGTERM

    # The summary is written in spite of a signal, so only a later one ends that wait.
    with start("--summary", "pipe.csv", stdout=subprocess.PIPE) as job:
        assert job.stdout.readline()
        job.terminate()
        time.sleep(2.5)
        assert job.poll() is None
        job.terminate()
        assert job.wait(30) == -signal.SIGTERM


def postgres():
    with database_servers.postgres() as server:
        url = server.url
        for table, columns in {
            "users": "user_id int, name text, country text",
            "price list": "product_id int, title text, price numeric(8, 2)",
            "purchases": "user_id int, product_id int, quantity int, day date",
        }.items():
            source = DATA / ("products.csv" if " " in table else f"{table}.csv")
            server.query(f'CREATE TABLE "{table}" ({columns})')
            server.query(f"\\copy \"{table}\" FROM '{source}' CSV HEADER ENCODING 'UTF8'")
        inputs = ["--input", f"users={url}", "--input", f"products={url}#table=price list"]
        inputs += ["--input", f"purchases={url}#query=SELECT * FROM purchases ORDER BY day"]
        run(*inputs, "--output", f"spending={url}")
        stored = server.query("SELECT * FROM spending ORDER BY user_id")
        assert stored == SPENDING.split("\n", 1)[1], stored
        chained = ["by-country", "--input", f"spending={url}", "--output", f"countries={url}"]
        run(*chained)
        stored = server.query("SELECT * FROM countries ORDER BY spent DESC")
        assert stored == COUNTRIES.split("\n", 1)[1], stored
        wrong = url.replace("tester:", "tester:hunter2")
        assert "hunter" not in run("--input", f"users={wrong}", code=OUTSIDE).stderr

        # A trigger holds up the load, so that the kill comes in the middle of it.
        server.query(
            "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            "IF NEW.user_id = 10000 THEN PERFORM pg_sleep(100); END IF; RETURN NEW; END $$;"
            "CREATE TRIGGER stall BEFORE INSERT ON spending FOR EACH ROW EXECUTE FUNCTION stall()"
        )
        large = many_purchases()
        expected = run(*large).stdout
        load = [*large, "--output", f"spending={url}", "--mode", "replace"]
        load += ["--checkpoints", "saved"]
        stalled = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        with start(*load) as job:
            while not server.query(f"SELECT pid {stalled}"):
                assert job.poll() is None, job.stderr.read()
                time.sleep(0.05)
            job.kill()
        server.query(f"SELECT pg_terminate_backend(pid) {stalled}")
        server.query("DROP TRIGGER stall ON spending")
        assert server.query("SELECT count(*) FROM spending") == "4\n"

        refused(USAGE, "the parameter since", *load, "--resume", "--param", "since=2024-01-02")
        refused(USAGE, "the input products", *load, "--resume", *inputs[2:4])
        source = Path("purchases.csv")
        before = source.stat()
        source.write_bytes(b"?" * before.st_size)
        refused(USAGE, "the file purchases.csv", *load, "--resume")
        # With its old time, the spoilt file passes for unchanged: only a resumed run can succeed.
        os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert "resuming" in run(*load, "--resume").stderr
        stored = server.query("SELECT * FROM spending ORDER BY user_id")
        assert stored == expected.split("\n", 1)[1]

        totals = Counter()
        for each in csv.DictReader(io.StringIO(expected)):
            totals[each["country"]] += Decimal(each["spent"])
        run(*chained, "--mode", "upsert:country")
        stored = server.query("SELECT country, spent FROM countries ORDER BY spent DESC")
        assert stored == "".join(f"{name},{spent}\n" for name, spent in totals.most_common())


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    globals()[sys.argv[2]]()
