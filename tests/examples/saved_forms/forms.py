"""A table of sales, saved in the ways that people and their programs do."""

import calendar
import csv
import datetime
import io
import json
import unicodedata
from xml.sax.saxutils import escape, quoteattr

import openpyxl
from openpyxl.utils.datetime import CALENDAR_MAC_1904

PRICES = ["unit price", "ext price"]


def each_cell(columns, change):
    return lambda rows: [row | {name: change(row[name]) for name in columns} for row in rows]


def each_name(change):
    return lambda rows: [{change(name): text for name, text in row.items()} for row in rows]


def dates(pattern):
    """Goes by the text, so that a day which does not exist stays one."""

    def change(text):
        year, month, day = text[:10].split("-")
        name = calendar.month_abbr[int(month)]
        return pattern.format(y=year, m=month, d=day, b=name, t=text[11:])

    return each_cell(["date"], change)


def prices(thousands, mark):
    marks = str.maketrans({",": thousands, ".": mark})
    return each_cell(PRICES, lambda text: f"{float(text):,.2f}".translate(marks))


def typed_in(rows):
    def change(text):
        return unicodedata.normalize("NFD", text).replace(" ", "\xa0")

    return [each_cell(["name"], change)([row])[0] if i % 2 else row for i, row in enumerate(rows)]


# Changes to the table itself, for every format.
TABLE_FORMS = {
    "names in capitals": each_name(str.upper),
    "spaces around names": each_name(" {} ".format),
    "extra column": lambda rows: [{"note": "a, b; c"} | row for row in rows],
    "reordered columns": lambda rows: [dict(reversed(row.items())) for row in rows],
    "spaces around values": each_cell(["name", "category", "quantity", "date"], " {} ".format),
    "typed-in text": typed_in,
    "exponents": each_cell(["quantity"], lambda text: f"{int(text):.1e}"),
    "plus signs": each_cell(["quantity"], lambda text: f"{int(text):+}"),
    "whole numbers with a point": each_cell(["quantity"], "{}.0".format),
    "T in timestamps": dates("{y}-{m}-{d}T{t}"),
    "year first": dates("{y}/{m}/{d} {t}"),
    "month names": dates("{d} {b} {y} {t}"),
    "day first": dates("{d}.{m}.{y} {t}"),
    "month first": dates("{m}/{d}/{y} {t}"),
    "thousands commas": prices(",", "."),
    "decimal commas": prices(".", ","),
    "thousands spaces": prices("\xa0", ","),
}

# Changes to the text of a file.
TEXT_FORMS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 3).replace("\r\n", "\r", 1),
    "no last line end": lambda text: text.rstrip("\r\n"),
    "blank lines": lambda text: text.replace("\n", "\n\n \n"),
}

TITLES = [["Sales report"], ["Exported", "31 Jan 2024"], []]


def as_csv(rows, titles=(), gap=None, trailing=(), first_line="", **dialect):
    text = io.StringIO()
    out = csv.writer(text, lineterminator="\n", **dialect)
    header, first, *rest = ([*cells, *trailing] for cells in [rows[0], *map(dict.values, rows)])
    out.writerows([*titles, header, first, *([gap] if gap else []), *rest])
    return first_line + text.getvalue()


def own_type(name, text):
    if name == "quantity":
        return int(text)
    return float(text) if name in PRICES else text


def as_json(rows, typed=False, **style):
    orders = []
    for row in rows:
        item = {name: own_type(name, text) if typed else text for name, text in row.items()}
        name, date = (next(k for k in row if k.strip().lower() == key) for key in ["name", "date"])
        orders.append({"account": {name: item.pop(name)}, "items": [item], date: item.pop(date)})
    document = {"title": "Sales report", "orders": orders}
    return json.dumps(document, **{"ensure_ascii": False, "indent": 1} | style) + "\n"


def as_xml(rows, cell="<{0}>{1}</{0}>", record="<sale>{}</sale>", root="sales", quote=escape):
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<!-- Sales report -->", f"<{root}>"]
    for row in rows:
        cells = (cell.format(name.strip().replace(" ", "_"), quote(row[name])) for name in row)
        lines.append(record.format("".join(cells)))
    return "\n".join([*lines, "</sales>\n"])


def as_xlsx(rows, typed=False, titles=(), gap=False, margin=(), from_1904=False):
    def value(name, text):
        try:
            return datetime.datetime.fromisoformat(text) if name == "date" else own_type(name, text)
        except ValueError:
            return text

    book = openpyxl.Workbook(write_only=True)
    if from_1904:
        book.epoch = CALENDAR_MAC_1904
    header, first, *rest = [
        rows[0],
        *([value(*cell) if typed else cell[1] for cell in row.items()] for row in rows),
    ]
    sheet = book.create_sheet("Sales")
    for cells in [*titles, header, first, *([[], [" "]] if gap else []), *rest]:
        sheet.append([*margin, *cells])
    book.create_sheet("Notes").append(["Prices are net."])
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


WRITERS = {".csv": as_csv, ".json": as_json, ".xml": as_xml, ".xlsx": as_xlsx}

# Options of each writer.
FILE_FORMS = {
    ".csv": {
        "semicolons": {"delimiter": ";"},
        "tabs": {"delimiter": "\t"},
        "bars": {"delimiter": "|"},
        "sep line": {"delimiter": "~", "first_line": "sep=~\n"},
        "titles": {"titles": TITLES},
        "bare separators": {"gap": [""] * 4},
        "trailing separator": {"trailing": [""]},
        "all quoted": {"quoting": csv.QUOTE_ALL},
    },
    ".json": {
        "numbers": {"typed": True},
        "one line": {"indent": None, "separators": ",:"},
        "escapes": {"ensure_ascii": True},
    },
    ".xml": {
        "attributes": {"cell": " {}={}", "record": "<sale{}/>", "quote": quoteattr},
        "indented": {"cell": "\n  <{0}>\n    {1}\n  </{0}>"},
        "CDATA": {"quote": "<![CDATA[{}]]>".format},
        "namespace": {"root": 'sales xmlns="urn:sales"'},
    },
    ".xlsx": {
        "numbers and dates": {"typed": True},
        "1904 dates": {"typed": True, "from_1904": True},
        "titles": {"titles": TITLES},
        "blank rows": {"gap": True},
        "empty first column": {"margin": [None]},
    },
}


def saved_forms(rows):
    """Yields the name and contents of a file for each form in each format."""
    for suffix, write in WRITERS.items():
        clean = write(rows)
        yield "capitals" + suffix.upper(), clean
        for name, change in TABLE_FORMS.items():
            yield name + suffix, write(change(rows))
        for name, options in FILE_FORMS[suffix].items():
            yield name + suffix, write(rows, **options)
        for name, change in TEXT_FORMS.items() if isinstance(clean, str) else []:
            yield name + suffix, change(clean)
    german = TABLE_FORMS["day first"](TABLE_FORMS["decimal commas"](rows))
    text = as_csv(german, titles=TITLES, trailing=[""], delimiter=";")
    yield "German.csv", TEXT_FORMS["BOM"](TEXT_FORMS["CRLF"](text))
