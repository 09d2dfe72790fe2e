"""company_size.py PROGRAM runs the example with its plug-in as a class and as a script."""

import http.server
import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

PROGRAM = os.path.abspath(sys.argv[1])
EXAMPLE = Path(__file__).resolve().parents[3] / "examples" / "company_size"
posts = []


class Inbox(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


def run(*arguments, output=None, status=0, **environment):
    """What the program posts, and its error output."""
    posts.clear()
    url = output or f"http://127.0.0.1:{server.server_port}/items#format=json"
    done = subprocess.run(
        [PROGRAM, "--output", f"items={url}", *arguments],
        capture_output=True,
        check=False,
        cwd=folder,
        env={**os.environ, "no_proxy": "127.0.0.1", **environment},
        text=True,
    )
    assert done.returncode == status, done
    return [item for post in posts for item in post], done.stderr


def companies(*counts):
    rows = "".join(f"{i},C,T,{count}\n" for i, count in enumerate(counts))
    (folder / "in.csv").write_text("id,company,ticker,employees\n" + rows)
    return "--input", "companies=in.csv"


def changed(path, **keys):
    """A copy of a plug-in file with other keys."""
    entry = json.loads(path.read_text())["company_size"] | keys
    if "file_location" in entry:
        entry["file_location"] = str(path.parent / entry["file_location"])
    (folder / "changed.json").write_text(json.dumps({"company_size": entry}))
    return "--plugins", "changed.json"


def check(path):
    items, _ = run("--plugins", path, "--log-file", "run.log", "--log-level", "company_size=info")
    assert [item["title"] for item in items] == [
        "Alder Devices (ALDR) is a Large company",
        "Birch Search (BRCH) is a Medium company",
        "Cedar Retail (CEDR) is a Huge company",
        "Dogwood & Daughters (DOGW) is a Small company",
    ], items
    assert items[3]["body"] == "<p><b>Dogwood &amp; Daughters</b> has 1250 employees.</p>"
    started, counted = (folder / "run.log").read_text().splitlines()
    assert started.endswith("plug-in company_size: a company is huge from 250000 employees")
    assert "plug-in company_size: 4 in, 4 out, 0 bad" in counted
    (folder / "run.log").unlink()

    edges, _ = run("--plugins", path, *companies(250000, 249999, 100000, 99999, 50000, 49999))
    assert [item["size"] for item in edges] == [
        "Huge",
        "Large",
        "Large",
        "Medium",
        "Medium",
        "Small",
    ]

    secret = changed(path, config={"huge": "${HUGE_FROM}"})
    sent, log = run(*secret, "--log-level", "debug", HUGE_FROM="110001")
    assert sent[0]["size"] == "Huge" and "from ${HUGE_FROM} em" in log and "110001" not in log, log
    assert "the environment variable HUGE_FROM is not set" in run(*secret, status=2)[1]

    sent, log = run("--plugins", path, *companies(1, -1), status=3)
    assert not sent and "in.csv:3: plug-in company_size: the number of employees is negative" in log
    lenient = changed(path, on_failure="bad_row")
    assert len(run(*lenient, *companies(1, -1), "--rejects", "rejects.csv")[0]) == 1
    assert "the number of employees is negative" in (folder / "rejects.csv").read_text()

    _, log = run(*changed(path, stage="before templates"), status=2)
    assert "the valid ones are after templating, before templating" in log, log
    _, log = run(*changed(path, config={"hug": 1}), status=2)
    assert 'no config key "hug"; the valid ones are huge, large, medium' in log, log
    _, log = run(*changed(path, stage="after templating"), status=2)
    assert 'title.txt:1:27: there is no column "size"' in log, log
    check_resuming(secret=changed(path, config={"huge": "${HUGE_FROM}"}))
    return items


def check_resuming(secret):
    title = folder / "title.txt"
    title.write_bytes(b"\xef\xbb\xbf{company} is {size}\r\n")
    saved = [*secret, "--param", "title=title.txt", "--checkpoints", "saved"]
    whole, _ = run(*saved, HUGE_FROM="110001")
    assert whole[0]["title"] == "Alder Devices is Huge", whole
    # This device takes no bytes, so the run fails after its last checkpoint.
    run(*saved, output="/dev/full#format=csv", status=4, HUGE_FROM="110001")

    _, log = run(*saved, "--resume", status=2, HUGE_FROM="120000")
    assert "has changed: the config of plug-in company_size;" in log, log
    title.write_text("{ticker} is {size}")
    _, log = run(*saved, "--resume", status=2, HUGE_FROM="110001")
    assert 'has changed: the template of "title";' in log, log
    title.write_text("{company} is {size}")
    resumed, log = run(*saved, "--resume", HUGE_FROM="110001")
    assert resumed == whole and "resuming from" in log, log


def check_differences():
    """Each plug-in of a hook point is saved and compared by itself."""
    (folder / "same.py").write_text(
        "import sys; input(); print('{\"protocol\": 1}', flush=True)\n"
        'for n, _ in enumerate(sys.stdin, 1): print(\'{"id": %d, "items": [{}]}\' % n, flush=True)\n'
    )
    same = {"same": {"file_location": "same.py", "stage": "before templating"}}
    both = json.loads((EXAMPLE / "pipelets.json").read_text()) | same
    (folder / "both.json").write_text(json.dumps(both))
    items, log = run("--plugins", "both.json", "--checkpoints", "steps", "--diff-by", "id")
    assert "02-plug-in.difference.csv: rows added: 0, rows removed: 0, cells changed: 4" in log, log
    assert "03-plug-in.difference.csv: rows added: 0, rows removed: 0, cells changed: 0" in log, log
    return items


def check_terminal():
    """What a script says of an item does not steer the terminal."""
    (folder / "plain.txt").write_text("{company}")
    (folder / "loud.py").write_text(
        "input(); print('{\"protocol\": 1}', flush=True); input()\n"
        'print(r\'{"id": 1, "error": "a\\u001b[2J\\u009b"}\', flush=True)\n'
    )
    _, log = run(
        *changed(EXAMPLE / "pipelets.json", file_location=folder / "loud.py", config={}),
        "--param",
        "title=plain.txt",
        status=3,
    )
    assert log.endswith("a\\x1B[2J\\x9B\n"), log


with (
    tempfile.TemporaryDirectory() as name,
    http.server.HTTPServer(("127.0.0.1", 0), Inbox) as server,
):
    folder = Path(name)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    compiled = check(EXAMPLE / "pipelets.json")
    assert check(EXAMPLE / "python" / "pipelets.json") == compiled
    assert check_differences() == compiled
    check_terminal()
    printed = subprocess.run([PROGRAM], capture_output=True, check=True).stdout
    assert [json.loads(line) for line in printed.splitlines()] == compiled
    server.shutdown()
