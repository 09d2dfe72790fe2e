"""demo.py PROGRAM runs the upload example against stand-ins for its sources, in a temporary folder."""

import contextlib
import json
import os
import shlex
import sqlite3
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

HERE = Path(__file__).resolve().parent
ENVIRONMENT = os.environ | {"no_proxy": "127.0.0.1"}
STAYS = [
    ("1001", "1", "A-12345", "07:30:00", "09:10:00", "12.50"),
    ("1002", "2", "B-67890", "08:00:00", "07:00:00", "5.00"),
    ("1003", "1", "C-24680", "23:45:00", None, "0.00"),
]


class ParkingService(BaseHTTPRequestHandler):
    """The records of the day that is asked for, two to a page."""

    def do_GET(self) -> None:
        query = parse_qs(urlsplit(self.path).query)
        day, start = query["date"][0], int(query.get("start", ["0"])[0])
        records = [
            {
                "id": number,
                "lot_id": lot,
                "plate": plate,
                "entered": f"{day} {entered}",
                "left": left and f"{day} {left}",
                "fee": fee,
            }
            for number, lot, plate, entered, left, fee in STAYS[start : start + 2]
        ]
        following = f"/records?date={day}&start={start + 2}" if start + 2 < len(STAYS) else None
        body = json.dumps({"records": records, "next": following}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def sources(folder: Path) -> Iterator[list[str]]:
    """Makes the staff database, serves the parking records, and gives the flags that name both."""
    with contextlib.closing(sqlite3.connect(folder / "hr.db")) as staff:
        staff.executescript((HERE / "employees.sql").read_text())
    with HTTPServer(("127.0.0.1", 0), ParkingService) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/records"
            yield ["--set", f"parking_url={url}", "--set", f"hr_database={folder / 'hr.db'}"]
        finally:
            server.shutdown()


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name, sources(Path(name)) as settings:
        load = ["load", "warehouse.db", *settings, "--rejects", "rejects.csv"]
        load += ["--rules", f"employees={HERE / 'employees.rules'}"]
        for command in ["list"], ["fields", "parking", "--as", "sqlite"], load:
            print("\n$ upload", shlex.join(command), flush=True)
            subprocess.run([program, *command], check=True, cwd=name, env=ENVIRONMENT)
        with contextlib.closing(sqlite3.connect(Path(name) / "warehouse.db")) as warehouse:
            for table in "parking", "employees", "lots":
                print(f"\n{table} in warehouse.db:")
                print(*warehouse.execute(f"SELECT * FROM {table}"), sep="\n")
        print("\nrejects.csv:", (Path(name) / "rejects.csv").read_text(), sep="\n", end="")


if __name__ == "__main__":
    main()
