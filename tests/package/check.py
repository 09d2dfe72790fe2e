"""check.py installed|fetched COMPILER builds and runs the consumer project outside the checkout."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

way, compiler = sys.argv[1:]
here = Path(__file__).resolve().parent


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    source = folder / "penstock"
    for part in "include", ".cmake":
        shutil.copytree(here.parents[1] / part, source / part)
    shutil.copy(here.parents[1] / "CMakeLists.txt", source)
    configure = ["cmake", "-G", "Ninja", f"-DCMAKE_CXX_COMPILER={compiler}"]
    if way == "installed":
        run(*configure, "-S", source, "-B", source / "build")
        run("cmake", "--install", source / "build", "--prefix", folder / "prefix")
        shutil.rmtree(source)
        option = f"-DCMAKE_PREFIX_PATH={folder / 'prefix'}"
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        run(*git, "init", "-b", "main")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "-m", "Test")
        option = f"-DPENSTOCK_URL={source.as_uri()}"
    shutil.copytree(here / "consumer", folder / "consumer")
    strict = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror"
    run(*configure, "-S", folder / "consumer", "-B", folder / "build", option, strict)
    subprocess.run(["cmake", "--build", folder / "build"], check=True)
    assert subprocess.check_output(folder / "build" / "consumer", text=True) == "12\n"
