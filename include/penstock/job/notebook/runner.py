R"""(runner.py NOTEBOOK PARAMETERS [COPY] runs a notebook, and prints a cause and message if it fails.

The first and last lines make this file a C++ string too, which is how it gets into a program.
"""

import ast
import os
import re
import sys
from pathlib import Path
from typing import Any

import nbformat
import papermill
from traitlets.config import Config


def read_parameters(path: Path) -> dict[str, object]:
    """The file holds a name, a type and a value for each, all ended by zero bytes."""
    types: dict[str, Any] = {"bool": "true".__eq__, "int": int, "float": float, "str": str}
    words = iter(os.fsdecode(path.read_bytes()).split("\0"))
    return {name: types[kind](value) for name, kind, value in zip(words, words, words)}


def declared_parameters(notebook: Path) -> list[str]:
    """papermill's own inspection passes over a line with a second "=", which most locations have."""
    for cell in nbformat.read(notebook, as_version=4).cells:
        if "parameters" in cell.metadata.get("tags", []):
            code = ast.parse(re.sub(r"(?m)^[%!].*", "", cell.source))
            names = (node for node in ast.walk(code) if isinstance(node, ast.Name))
            return [name.id for name in names if isinstance(name.ctx, ast.Store)]
    return []


def private_kernel() -> Any:
    """Any user may listen to a kernel's ports, so it gets sockets in this script's private folder."""
    folder = Path(__file__).parent
    # The path of a socket has room for about 100 bytes.
    short = f"/proc/{os.getpid()}/fd/{os.open(folder, os.O_RDONLY)}/kernel"
    settings = {"transport": "ipc", "ip": short, "connection_file": str(folder / "kernel.json")}
    return Config({"KernelManager": settings})


def run(notebook: Path, parameters: dict[str, object], copy: str | None) -> str:
    # A notebook that ignored what it is given would write to its own default output.
    declared = declared_parameters(notebook)
    for name in parameters:
        if name not in declared:
            valid = f"only {', '.join(declared)}" if declared else "or any other"
            return f'usage\nno cell tagged "parameters" sets "{name}", {valid}'

    def literal(path: str) -> str:
        return os.path.abspath(path).replace("{", "{{").replace("}", "}}")

    try:
        papermill.execute_notebook(
            literal(str(notebook)),
            literal(copy) if copy else None,
            parameters,
            cwd=notebook.absolute().parent,
            progress_bar=False,
            config=private_kernel(),
        )
    except papermill.PapermillExecutionError as failure:
        lines = "\n".join(failure.traceback) or f"{failure.ename}: {failure.evalue}"
        traceback = re.sub(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f]", "", lines)
        return f"outside\nthe cell In[{failure.exec_count}] failed:\n{traceback}"
    return ""


if __name__ == "__main__":
    # The kernel inherits standard output, so the report gets a descriptor of its own.
    with os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace") as report:
        os.dup2(2, 1)
        saved = sys.argv[3] if len(sys.argv) > 3 else None
        report.write(run(Path(sys.argv[1]), read_parameters(Path(sys.argv[2])), saved))

# )"""
