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


def run(*arguments, status=0, **environment):
    """What the program posts, and its error output."""
    posts.clear()
    url = f"http://127.0.0.1:{server.server_port}/items#format=json"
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
    assert 'there are "after templating", "before templating"' in log, log
    _, log = run(*changed(path, config={"hug": 1}), status=2)
    assert 'no config key "hug"; it has "huge", "large", "medium"' in log, log
    _, log = run(*changed(path, stage="after templating"), status=2)
    assert 'title.txt:1:27: there is no column "size"' in log, log
    return items


with (
    tempfile.TemporaryDirectory() as name,
    http.server.HTTPServer(("127.0.0.1", 0), Inbox) as server,
):
    folder = Path(name)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    compiled = check(EXAMPLE / "pipelets.json")
    assert check(EXAMPLE / "python" / "pipelets.json") == compiled
    printed = subprocess.run([PROGRAM], capture_output=True, check=True).stdout
    assert [json.loads(line) for line in printed.splitlines()] == compiled
    server.shutdown()
