"""check.py installed|fetched COMPILER builds the README's program outside the checkout.

It must print what the README shows. The installed copy is used with PENSTOCK_PREBUILT.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from manual import README, ROOT, blocks

way, compiler = sys.argv[1:]
here = Path(__file__).resolve().parent


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    source = folder / "penstock"
    for part in "include", ".cmake":
        shutil.copytree(ROOT / part, source / part)
    shutil.copy(ROOT / "CMakeLists.txt", source)
    configure = ["cmake", "-G", "Ninja", f"-DCMAKE_CXX_COMPILER={compiler}"]
    if way == "installed":
        run(*configure, "-S", source, "-B", source / "build")
        run("cmake", "--install", source / "build", "--prefix", folder / "prefix")
        shutil.rmtree(source)
        options = [f"-DCMAKE_PREFIX_PATH={folder / 'prefix'}", "-DPENSTOCK_PREBUILT=ON"]
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        run(*git, "init", "-b", "main")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "-m", "Test")
        options = [f"-DPENSTOCK_URL={source.as_uri()}"]
    shutil.copytree(here / "consumer", folder / "consumer")
    (folder / "consumer" / "main.cpp").write_text(blocks(README, "cpp")[0].text)
    strict = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror"
    run(*configure, "-S", folder / "consumer", "-B", folder / "build", *options, strict)
    subprocess.run(["cmake", "--build", folder / "build"], check=True)
    shutil.copy(ROOT / "examples" / "sales" / "sales.csv", folder)
    printed = subprocess.check_output(folder / "build" / "report", cwd=folder, text=True)
    assert printed == blocks(README, "text")[0].text, printed
    assert (folder / "report.csv").read_text().startswith("name,Belt,Shirt,Shoes\n")
    assert len((folder / "rejects.csv").read_text().splitlines()) == 4
    printed = subprocess.check_output(folder / "build" / "local_time", text=True)
    assert printed == "2024-07-01 12:00:00\n", printed
