"""Fragments, jobs and adapters, called from pandas, Polars, DuckDB and pyarrow."""

import gc
import itertools
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from contextlib import closing
from pathlib import Path

import cases
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import sales
import tables

SALES = tables.sales(3000)
REPORT = tables.report(SALES)
BAD = [row + 1 for row, sale in enumerate(SALES.to_pylist()) if not tables.is_valid(sale)]
GOOD = SALES.filter([tables.is_valid(sale) for sale in SALES.to_pylist()])


def reader(batches):
    return pa.RecordBatchReader.from_batches(SALES.schema, batches)


def endless(after=None, action=None):
    """Valid sales that Python makes, so the run can only get on without the GIL."""

    def batches():
        for number in itertools.count():
            if number == after:
                action()
            yield GOOD.to_batches()[0]

    return reader(batches())


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Fragments(unittest.TestCase):
    def test_each_library_gives_and_takes_the_same_table(self):
        given = [SALES, SALES.to_pandas(), pl.DataFrame(SALES), duckdb.from_arrow(SALES)]
        for table in given:
            with self.subTest(type(table)):
                report = sales.report(table, bad_rows="discard")
                self.assertEqual(pa.table(report).to_pylist(), REPORT)
        self.assertEqual(len(report), len(REPORT))
        self.assertEqual(report.to_arrow().column_names, list(REPORT[0]))
        self.assertEqual(report.to_polars().to_dicts(), REPORT)
        self.assertEqual(report.to_pandas().to_dict("records"), REPORT)
        self.assertEqual(pd.DataFrame.from_arrow(report).to_dict("records"), REPORT)
        rows = [tuple(row.values()) for row in REPORT]
        self.assertEqual(duckdb.sql("from report").fetchall(), rows)

    def test_rejects_and_summary(self):
        report = sales.report(SALES, bad_rows="divert", threads=3)
        rejects = report.rejects.to_polars()
        self.assertEqual(rejects["line"].unique(maintain_order=True).to_list(), BAD)
        done = report.summary
        self.assertEqual((done.read, done.bad, done.written), (3000, len(BAD), len(REPORT)))
        self.assertEqual(sum(rule.count for s in done.stages for rule in s.rules), len(rejects))
        self.assertIn(f"3000 read, {len(REPORT)} written", str(done))
        self.assertIsNone(sales.report(GOOD).rejects)

    def test_a_bad_row_stops_the_run_by_default(self):
        with self.assertRaisesRegex(sales.Error, f"^table:{BAD[0]}: column ") as caught:
            sales.report(SALES)
        self.assertEqual(caught.exception.cause, "data")

    def test_a_failed_run_keeps_its_rejects(self):
        with self.assertRaisesRegex(sales.Error, "more bad rows than") as caught:
            sales.report(SALES, bad_rows="divert", max_bad_rows=2)
        self.assertEqual(set(caught.exception.rejects.to_polars()["line"]), set(BAD[:3]))

    def test_mistakes(self):
        for kind, message, table, options in [
            (sales.Error, "unit price", SALES.drop_columns("unit price"), {}),
            (sales.Error, '"stop", "divert" or "discard"', SALES, {"bad_rows": "skip"}),
            (sales.Error, "needs bad_rows", SALES, {"max_bad_rows": 1}),
            (sales.Error, "whole number", SALES, {"threads": -1}),
            (sales.Error, "from 0 to 1", SALES, {"bad_rows": "discard", "max_bad_share": 2}),
            (TypeError, "no option 'thread', only bad_rows", SALES, {"thread": 1}),
            (TypeError, "list has no __arrow_c_stream__", [], {}),
        ]:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                sales.report(table, **options)

    def test_a_failing_producer_is_no_end_of_input(self):
        with self.assertRaisesRegex(sales.Error, "division by zero"):
            sales.report(endless(3, lambda: 1 / 0))

    def test_undeclared_columns_of_pandas_are_not_converted(self):
        frame = GOOD.to_pandas().assign(odd=object())
        self.assertEqual(len(sales.valid(frame)), len(GOOD))
        self.assertEqual(sales.report_job(inputs={"sales": frame}).summary.read, len(GOOD))

    def test_keys_from_dictionaries_give_the_same_groups(self):
        plain = tables.readings(6000)
        plain = plain.set_column(0, "key", [["long" * 300, *plain["key"].to_pylist()[1:]]])
        # Each batch has a dictionary of its own, in another order.
        keys = [batch["key"].dictionary_encode() for batch in plain.to_batches(2000)]
        coded = plain.set_column(0, "key", pa.chunked_array(keys))
        for fragment in cases.statistics, cases.twice:
            found, wanted = (
                fragment(each, bad_rows="discard").to_arrow() for each in (coded, plain)
            )
            self.assertEqual(found, wanted)
        both = pl.DataFrame(SALES).cast(
            {"Account Name": pl.Categorical, "category": pl.Categorical}
        )
        self.assertEqual(sales.report(both, bad_rows="discard").to_arrow().to_pylist(), REPORT)

    def test_no_rows(self):
        self.assertEqual(sales.valid(SALES[:0]).to_arrow().shape, (0, 6))

    def test_a_fragment_with_declared_types(self):
        self.assertEqual(cases.hidden(tables.readings(50)).to_arrow().to_pylist(), [{"count": 50}])

    def test_other_threads_run_meanwhile(self):
        large = pa.concat_tables([GOOD] * 60)
        call = threading.Thread(target=sales.report, args=[large], kwargs={"threads": 1})
        ticks = 0
        call.start()
        while call.is_alive():
            ticks += 1
            time.sleep(0.0005)
        self.assertGreater(ticks, 5)

    def test_ctrl_c(self):
        with self.assertRaises(KeyboardInterrupt):
            sales.report(endless(5, press_ctrl_c))


class Streams(unittest.TestCase):
    def test_rows_come_before_the_input_ends(self):
        rows = sales.valid.stream(endless(), bad_rows="divert", threads=3)
        batches = pa.RecordBatchReader.from_stream(rows)
        self.assertEqual(batches.read_next_batch()["quantity"][0], GOOD["quantity"][0])
        with self.assertRaisesRegex(sales.Error, "read to its end"):
            len(rows.rejects)
        # Its threads want the GIL while they are being stopped.
        del rows, batches
        gc.collect()

    def test_python_may_end_while_one_reads_ahead(self):
        script = """
import time, pyarrow as pa, sales, tables
good = sales.valid(tables.sales(50), bad_rows="discard").to_arrow()
def batches():
    yield pa.concat_tables([good] * 2000).combine_chunks().to_batches()[0]
    while True:
        time.sleep(0.001)
        yield good.to_batches()[0]
given = pa.RecordBatchReader.from_batches(good.schema, batches())
rows = pa.RecordBatchReader.from_stream(sales.valid.stream(given, threads=16))
rows.read_next_batch()
"""
        subprocess.run(
            [sys.executable, "-Bc", script], cwd=Path(__file__).parent, check=True, timeout=100
        )

    def test_each_library_reads_one(self):
        for count in [
            lambda rows: pa.table(rows).num_rows,
            lambda rows: pl.DataFrame(rows).height,
            lambda rows: len(rows.to_pandas()),
            lambda rows: duckdb.sql("select count(quantity) from rows").fetchone()[0],
        ]:
            rows = sales.valid.stream(reader(iter(SALES.to_batches(100))), bad_rows="divert")
            self.assertEqual(count(rows), len(GOOD))
            self.assertEqual(rows.summary.bad, len(BAD))
            self.assertEqual(sorted(set(rows.rejects.to_polars()["line"])), BAD)
        with self.assertRaisesRegex(pa.ArrowInvalid, "can be read once"):
            pa.table(rows)

    def test_errors_have_the_message(self):
        with self.assertRaisesRegex(pa.ArrowInvalid, f"table:{BAD[0]}: column "):
            pa.table(sales.valid.stream(SALES))
        with self.assertRaisesRegex(sales.Error, f"^table:{BAD[0]}: column "):
            sales.report.stream(SALES).to_polars()

    def test_ctrl_c(self):
        with self.assertRaises(KeyboardInterrupt):
            try:
                pa.table(sales.valid.stream(endless(5, press_ctrl_c)))
            except OSError:
                time.sleep(0.01)


class Jobs(InFolder):
    def test_from_files_to_files_and_from_frames_to_frames(self):
        given, written = self.folder / "sales.csv", self.folder / "report.csv"
        pl.DataFrame(SALES).write_csv(given)
        done = sales.report_job(
            inputs={"sales": given}, outputs={"report": written}, bad_rows="discard"
        )
        self.assertEqual((done.summary.bad, done.tables), (len(BAD), {}))
        done = sales.report_job(inputs={"sales": SALES.to_pandas()}, bad_rows="divert")
        self.assertEqual(done.tables["report"].to_arrow().to_pylist(), REPORT)
        self.assertEqual(done.tables["report"].to_polars().write_csv(), written.read_text())
        self.assertEqual(set(done.rejects.to_polars()["source"]), {"sales"})

    def test_none_is_the_default_output(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        sales.report_job(inputs={"sales": GOOD}, outputs={"report": None})
        self.assertEqual(pl.read_csv("report.csv").height, len(REPORT))

    def test_unknown_labels_list_the_valid_ones(self):
        with self.assertRaisesRegex(sales.Error, "sale.*sales") as caught:
            sales.report_job(inputs={"sale": GOOD})
        self.assertEqual(caught.exception.cause, "usage")

    def test_ctrl_c_leaves_the_old_output(self):
        old = self.folder / "report.csv"
        old.write_text("old")
        with self.assertRaises(KeyboardInterrupt):
            sales.report_job(inputs={"sales": endless(5, press_ctrl_c)}, outputs={"report": old})
        self.assertEqual([each.read_text() for each in self.folder.iterdir()], ["old"])


class Adapters(InFolder):
    def test_a_table_is_replaced_only_on_request(self):
        where = f"{self.folder}/shop.db#table=t"
        frame = pd.DataFrame({"n": [1, 2, 3, 4], "text": ["a", "b", None, "d"]})
        self.assertEqual(sales.write(frame[frame["n"] != 2], where).summary.written, 3)
        with self.assertRaisesRegex(sales.Error, "the table exists"):
            sales.write(frame, where)
        self.assertEqual(sales.read(where).to_arrow().to_pydict()["n"], [1, 3, 4])
        sales.write(frame[:1], where, mode="replace")
        with closing(sqlite3.connect(self.folder / "shop.db")) as database:
            self.assertEqual(database.execute("select * from t").fetchall(), [(1, "a")])

    def test_a_frame_goes_there_and_back(self):
        table = (
            sales.valid(GOOD)
            .to_arrow()
            .append_column("n", [[None] + [2**60 + 1] * (len(GOOD) - 1)])
        )
        sales.write(table, f"{self.folder}/shop.db#table=a")
        sales.write(
            sales.read(f"{self.folder}/shop.db#table=a").to_pandas(),
            f"{self.folder}/shop.db#table=b",
        )
        self.assertEqual(
            sales.read(f"{self.folder}/shop.db#table=b").to_arrow().to_pylist(), table.to_pylist()
        )

    def test_an_index_of_labels_is_kept(self):
        frame = pd.DataFrame({"k": ["a", "b"], "n": [1, 2]}).set_index("k")
        sales.write(frame, self.folder / "out.csv", mode="replace")
        self.assertEqual((self.folder / "out.csv").read_text(), "n,k\n1,a\n2,b\n")
        frame.index = pd.RangeIndex(7, 9, name="id")
        sales.write(frame, self.folder / "out.csv", mode="replace")
        self.assertEqual((self.folder / "out.csv").read_text(), "n,id\n1,7\n2,8\n")


if __name__ == "__main__":
    unittest.main()
