"""tables.py CONVERT INFER_SCHEMA CASE checks those examples against Python's own readers."""

import csv
import gzip
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl

CONVERT, INFER_SCHEMA = (os.path.abspath(path) for path in sys.argv[1:3])
TABLE = [
    ["bin", "name", "note"],
    ["00420", "Zoë <&>", 'two\nlines, "quoted"'],
    ["1e3", " =6*7 ", "NA"],
]


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def complaint(*command):
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    assert done.returncode in (1, 2), done
    return done.stderr


def from_records(records):
    return [list(records[0]), *(list(each.values()) for each in records)]


def load(path):
    """A file's header and rows."""
    data = path.read_bytes()
    if path.suffix == ".gz":
        data = gzip.decompress(data)
    if path.suffix == ".zst":
        data = subprocess.run(["zstd", "-dc", path], check=True, stdout=subprocess.PIPE).stdout
    match path.suffixes[0].lower():
        case ".xlsx":
            return [list(row) for row in openpyxl.load_workbook(path).active.values]
        case ".xml":
            rows = ElementTree.fromstring(data)
            return from_records([{child.tag: child.text for child in row} for row in rows])
        case ".json":
            return from_records(json.loads(data))
        case ".jsonl" | ".ndjson":
            return from_records([json.loads(line) for line in data.splitlines()])
        case suffix:
            delimiter = "\t" if suffix == ".tsv" else ","
            return list(csv.reader(io.StringIO(data.decode(), newline=""), delimiter=delimiter))


def convert():
    source = Path("in.csv")
    with source.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out, quoting=csv.QUOTE_ALL).writerows(TABLE)
    texts = [".CSV", ".tsv", ".json", ".jsonl", ".ndjson", ".xml"]
    for suffix in [".xlsx", *(text + packing for text in texts for packing in ("", ".gz", ".zst"))]:
        target = Path("out" + suffix)
        assert run(CONVERT, source, target) == ""
        assert load(target) == TABLE, (target, load(target))
        source = target

    Path("nested.json").write_text('{"data": [{"id": 1, "items": [{"sku": "a"}, {"sku": null}]}]}')
    run(CONVERT, "nested.json#records=data", "nested.xml")
    run(CONVERT, "nested.xml", "nested.jsonl")
    assert load(Path("nested.jsonl")) == [["id", "items"], ["1", [{"sku": "a"}, {"sku": None}]]]

    Path("cut.xml").write_text("<t><r><a>1</a></r>\n<r>")
    assert "cut.xml:2:" in complaint(CONVERT, "cut.xml", "never.csv")
    assert "never.doc: the extension" in complaint(CONVERT, "in.csv", "never.doc")
    assert "no option" in complaint(CONVERT, "in.csv#records=rows", "never.csv")
    assert "usage" in complaint(CONVERT, "in.csv")
    assert not list(Path().glob("*never*"))


def fields(*arguments):
    """The printed fields, with nested ones inside their parent's type."""
    printed = run(INFER_SCHEMA, *arguments)
    assert printed.startswith("using record = ps::row<\n") and printed.endswith(">>;\n"), printed
    printed = re.sub(r"\n {8,}|ps::|std::", "", printed[:-3] + ",")
    return dict(re.findall(r'^    field<"(.*?)", (.*)>,$', printed, re.MULTILINE))


def infer_schema():
    # The first value, all but one of the rest, the last, and the type.
    columns = {
        "count": ("1", "2", "-3", "int64_t"),
        "zip": ("1", "2", "00420", "string"),
        "price": ("1", "0.5", "2.25", "decimal<2>"),
        "comma": ("1,25", "2,5", "3", "decimal<2>"),
        "ratio": ("1", "2", "0.12345", "double"),
        "card": ("1", "2", "1" * 22, "string"),
        "sparse": ("1", "2", "", "optional<int64_t>"),
        "unknown": ("1", "NA", "2", "optional<int64_t>"),
        "state": ("NA", "NA", "NA", "string"),
        "flag": ("yes", "no", "TRUE", "bool"),
        "day": ("04/07/2022", "25/07/2022", "01/01/2023", "date"),
        "unclear": ("04/07/2022", "05/07/2022", "06/07/2022", "string"),
        "time": ("2024-01-01", "2024-01-02", "2024-01-03 10:00:00", "timestamp"),
        "moment": (*["2024-01-01T10:00:00Z"] * 3, "instant"),
        'a "b"': ("", "", "", "optional<string>"),
    }
    first, usual, last, types = zip(*columns.values(), strict=True)
    with open("in.csv", "w", newline="") as out:
        csv.writer(out).writerows([columns, first, *[usual] * 3000, last])
    expected = dict(zip((name.replace('"', '\\"') for name in columns), types, strict=True))
    assert fields("in.csv") == expected, fields("in.csv")

    late = {"n": 2, "ok": True, "items": [{"sku": "01", "size": 1}, {"sku": "2"}]}
    Path("in.jsonl").write_text('{"n": 1, "ok": false}\n' * 60_000 + json.dumps(late))
    item = 'row<field<"sku", string>,field<"size", optional<int64_t>>>'
    expected = {"n": "int64_t", "ok": "bool", "items": f"optional<vector<{item}>>"}
    assert fields("in.jsonl") == expected, fields("in.jsonl")

    Path("in.xml").write_text("<t>" + "<r id='1'/>" * 2000 + "<r id='2'><k>1</k><k>2</k></r></t>")
    assert fields("in.xml") == {"@id": "int64_t", "k": "optional<vector<int64_t>>"}
    Path("none.csv").write_text("a,b\n")
    assert "no rows" in complaint(INFER_SCHEMA, "none.csv")


def corpus():
    if not os.environ.get("PENSTOCK_CORPUS"):
        sys.exit(77)
    real = CORPUS / "real-world"
    for path in [
        real / "airports.csv",
        real / "bechdel-movies.csv",
        *CORPUS.glob("pbpython*/*.csv"),
    ]:
        for source, target in [(path, "a.xml.gz"), ("a.xml.gz", "b.json"), ("b.json", "c.csv")]:
            run(CONVERT, source, target)
        expected = [[text.strip() for text in row] for row in load(path)]
        assert load(Path("c.csv")) == expected, path
    assert fields(real / "airports.csv")["iata"] == "string"
    assert fields(real / "bechdel-movies.csv")["domgross"] == "optional<int64_t>"
    assert fields(real / "iso4217-table_a1.xml#records=CcyNtry")["CcyNbr"] == "optional<string>"
    assert fields(CORPUS / "pbpython-sales" / "salesfunnel.xlsx")["Price"] == "int64_t"
    run(CONVERT, real / "earthquakes.json#records=features", "quakes.xml")
    assert len(ElementTree.parse("quakes.xml").getroot()) == 1707


CORPUS = Path(os.environ.get("PENSTOCK_CORPUS", "")).resolve()
with tempfile.TemporaryDirectory() as temporary:
    os.chdir(temporary)
    {"convert": convert, "infer_schema": infer_schema, "corpus": corpus}[sys.argv[3]]()
