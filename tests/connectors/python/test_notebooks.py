"""Notebooks, by hand and as a stage, on a real kernel."""

import csv
import os
import shutil
import signal
import sqlite3
import sys
import tempfile
import threading
import time
import unittest
from contextlib import chdir, closing, suppress
from pathlib import Path

import cases
import database_servers
import nbformat
import papermill
import pyarrow as pa
import sales
import tables

EXAMPLE = Path(__file__).parents[3] / "examples/python/discounts.ipynb"
SALES = sales.valid(tables.sales(200), bad_rows="discard").to_arrow()
DISCOUNTED = [sale for sale in SALES.to_pylist() if sale["quantity"] >= 10]
READINGS = tables.readings(100)
PARAMETERS = 'source = more = target = "own.db#table=own"\ncount = flag = rate = text = None'


class Notebooks(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" {x}")))
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        os.environ.update(TMPDIR=str(self.temporary), IPYTHONDIR=str(self.folder / "ipython"))

    def tearDown(self):
        del os.environ["TMPDIR"]
        self.assertEqual(list(self.temporary.glob("penstock*")), [])

    def run_stage(self, code, parameters=PARAMETERS, **options):
        path = self.folder / "stage.ipynb"
        cells = [
            nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]}),
            nbformat.v4.new_code_cell(code),
        ]
        metadata = nbformat.read(EXAMPLE, 4).metadata
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), path)
        return cases.notebook(
            inputs={"rows": READINGS, "more": pa.table({"n": [7]})},
            params={"path": path, "python": sys.executable},
            **options,
        )

    def check_discounts(self, rows):
        self.assertEqual([name for name, _ in rows], [sale["Account Name"] for sale in DISCOUNTED])
        for (_, discount), sale in zip(rows, DISCOUNTED):
            self.assertAlmostEqual(float(discount), float(sale["ext price"]) / 20, delta=0.0051)

    def run_by_hand(self, database):
        sales.write(SALES, f"{database}#table=orders")
        old = pa.table({"Account Name": ["old"], "discount": [1.5]})
        sales.write(old, f"{database}#table=discounts")
        copy = nbformat.read(shutil.copy(EXAMPLE, self.folder), 4)
        for cell in copy.cells:
            cell.source = cell.source.replace('"shop.db#', f'"{database}#')
        papermill.execute_notebook(copy, None, cwd=self.folder, progress_bar=False)

    def test_by_hand_it_uses_its_own_tables(self):
        self.enterContext(chdir(self.folder))
        self.run_by_hand("shop.db")
        with closing(sqlite3.connect("shop.db")) as database:
            self.check_discounts(database.execute("select * from discounts").fetchall())

    def test_by_hand_on_postgresql(self):
        with database_servers.postgres("/tmp") as server:
            self.run_by_hand(server.url)
            saved = server.query("SELECT * FROM discounts")
        self.check_discounts(list(csv.reader(saved.splitlines())))

    def test_as_a_stage_it_uses_those_of_the_pipeline(self):
        before = sorted(EXAMPLE.parent.iterdir())
        found = sales.discounts(SALES).to_arrow()
        self.assertEqual(found["discount"].type.scale, 2)
        self.check_discounts([tuple(row.values()) for row in found.to_pylist()])
        self.assertEqual(sorted(EXAMPLE.parent.iterdir()), before)

    def test_types_parameters_and_bad_rows(self):
        code = r"""
import os, pyarrow as pa, sales
assert (count, flag, rate, text) == (3, True, 0.5, 'a"\n{é}') and flag is True
assert os.path.exists("stage.ipynb")
assert sales.read(more).to_arrow().to_pylist() == [{"n": 7}]
assert get_ipython().kernel.parent.transport == "ipc"
os.system("echo noise")
table = sales.read(source).to_arrow()
assert table["price"].type.scale == 2
side = ["left"] + [str(each) for each in table["side"][1:]]
sales.write(table.drop_columns("side").append_column("side", [side]), target)
"""
        done = self.run_stage(code, bad_rows="divert")
        self.assertEqual(done.tables["out"].to_arrow().to_pylist(), READINGS[1:].to_pylist())
        [reject] = done.rejects.to_arrow().to_pylist()
        self.assertEqual(
            [reject[each] for each in ("source", "line", "column", "value")],
            ["notebook(stage.ipynb)", 1, "side", "left"],
        )

    def test_a_missing_column_fails_the_run(self):
        with self.assertRaisesRegex(cases.Error, r'notebook\(stage.ipynb\).*"side"'):
            self.run_stage("import sales\nsales.write(sales.read(more), target)")

    def test_a_failing_cell_gives_its_traceback(self):
        with self.assertRaises(cases.Error) as caught:
            self.run_stage("def share(n):\n    return 1 / n\nshare(0)")
        self.assertRegex(
            str(caught.exception),
            r"(?s)^notebook\(stage.ipynb\): the cell In\[3\] failed:"
            r".*share\(0\).*return 1 / n.*ZeroDivisionError: division by zero$",
        )
        self.assertIn("ZeroDivisionError", next(self.folder.glob("*.executed.*")).read_text())

    def test_a_second_table_does_not_silently_replace_the_first(self):
        with self.assertRaisesRegex(cases.Error, "takes one table from a notebook"):
            self.run_stage(
                "import sales\nfor _ in 1, 2: sales.write(sales.read(source), target, mode='append')"
            )

    def test_a_notebook_must_write(self):
        with self.assertRaisesRegex(cases.Error, 'without writing a table to "target"'):
            self.run_stage("pass")

    def test_one_that_would_keep_its_own_output_does_not_run(self):
        with self.assertRaisesRegex(cases.Error, 'sets "target", only .*result') as caught:
            self.run_stage("open('ran', 'w')", PARAMETERS.replace("target", "result"))
        self.assertEqual(caught.exception.cause, "usage")
        self.assertFalse((self.folder / "ran").exists())

    def test_ctrl_c_ends_the_kernel(self):
        mark = self.folder / "kernel"

        def press_ctrl_c():
            while not (mark.exists() and mark.read_text()):
                time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=press_ctrl_c, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            self.run_stage(
                "import os, pathlib, time\n"
                "pathlib.Path('kernel').write_text(str(os.getpid()))\ntime.sleep(100)"
            )
        # A process that has ended has no command line, also before it is reaped.
        line, deadline = Path(f"/proc/{mark.read_text()}/cmdline"), time.monotonic() + 20
        with suppress(FileNotFoundError, ProcessLookupError):
            while line.read_bytes():
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.05)


if __name__ == "__main__":
    unittest.main()
