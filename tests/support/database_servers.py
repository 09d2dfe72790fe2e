"""Throw-away database servers on loopback, each in a temporary folder.

    with postgres() as server:
        server.url, server.query("SELECT 1")

As a program, `database_servers.py postgres|mariadb` prints the URL. Each line of input crashes and
restarts the server, and the end of input stops it. Under root, a server runs as the user nobody.
"""

import contextlib
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self


def find_program(name: str) -> str:
    newest_first = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*map(str, newest_first), os.environ.get("PATH", ""), "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise FileNotFoundError(f"{name} is not installed; tests/packages/sql.txt has its package")
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Server:
    url: str
    client: list[str]  # takes one statement as its next argument
    command: list[str]
    owner: dict
    stop_signal: int  # ends it at once, as a crash would

    def query(self, statement: str) -> str:
        """What the server's own client prints: CSV without a header for PostgreSQL."""
        done = subprocess.run(
            [*self.client, statement], capture_output=True, check=False, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def start(self) -> None:
        log = Path(self.owner["cwd"]) / "log"
        with log.open("w") as out:
            self.process = subprocess.Popen(self.command, stdout=out, stderr=out, **self.owner)
        deadline = time.monotonic() + 120
        while subprocess.run(
            [*self.client, "SELECT 1"], capture_output=True, check=False
        ).returncode:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{self.command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *problem: object) -> None:
        self.stop()


@contextlib.contextmanager
def private_folder(parent: str | None) -> Iterator[tuple[Path, dict]]:
    """A folder, and the arguments with which a subprocess runs there as its owner."""
    with tempfile.TemporaryDirectory(prefix="penstock-server-", dir=parent) as name:
        owner = {"cwd": name, "stdin": subprocess.DEVNULL}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(name, nobody.pw_uid, nobody.pw_gid)
            owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        yield Path(name), owner


@contextlib.contextmanager
def postgres(parent: str | None = None) -> Iterator[Server]:
    """A PostgreSQL server that does not sync, with its files under `parent`."""
    with private_folder(parent) as (folder, owner):
        password, port = secrets.token_hex(8), free_port()
        (folder / "password").write_text(password)
        (folder / "password").chmod(0o644)
        setup = [find_program("initdb"), "-D", "data", "-U", "tester", "--pwfile", "password"]
        setup += ["-A", "password", "-E", "UTF8", "--locale", "C", "--no-sync"]
        subprocess.run(setup, check=True, stdout=subprocess.DEVNULL, **owner)
        url = f"postgresql://tester:{password}@127.0.0.1:{port}/postgres"
        client = [find_program("psql"), "-X", "-q", "-t", "--csv", "-d", url, "-c"]
        command = [find_program("postgres"), "-D", "data", "-F", "-k", ""]
        command += ["-h", "127.0.0.1", "-p", str(port)]
        with Server(url, client, command, owner, signal.SIGQUIT) as server:
            yield server


@contextlib.contextmanager
def mariadb(parent: str | None = None) -> Iterator[Server]:
    """A MariaDB server with the empty database `shop`."""
    with private_folder(parent) as (folder, owner):
        password, port = secrets.token_hex(8), free_port()
        settings = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}"]
        settings += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=2"]
        settings += ["--skip-name-resolve", "--debug-no-sync"]
        setup = [find_program("mariadb-install-db"), *settings, "--skip-test-db"]
        subprocess.run(setup, check=True, capture_output=True, **owner)
        (folder / "start.sql").write_text(
            "CREATE DATABASE IF NOT EXISTS shop;\n"
            f"CREATE OR REPLACE USER tester@'127.0.0.1' IDENTIFIED BY '{password}';\n"
            "GRANT ALL ON *.* TO tester@'127.0.0.1';\n"
        )
        (folder / "start.sql").chmod(0o644)
        url = f"mariadb://tester:{password}@127.0.0.1:{port}/shop"
        client = [find_program("mariadb"), "--no-defaults", "-h127.0.0.1", f"-P{port}", "-utester"]
        client += [f"-p{password}", "-N", "shop", "-e"]
        command = [find_program("mariadbd"), *settings, f"--init-file={folder}/start.sql"]
        command += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        with Server(url, client, command, owner, signal.SIGKILL) as server:
            yield server


if __name__ == "__main__":
    with {"postgres": postgres, "mariadb": mariadb}[sys.argv[1]]() as running:
        print(running.url, flush=True)
        for _ in sys.stdin:
            running.stop()
            running.start()
            print(running.url, flush=True)
