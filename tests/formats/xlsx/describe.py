"""Prints a workbook as openpyxl sees it."""

import sys

import openpyxl

for sheet in openpyxl.load_workbook(sys.argv[1]):
    merged = sorted(map(str, sheet.merged_cells.ranges))
    bold = sheet["A1"].font.b
    print(f"{sheet.title}: {bold=} {sheet.freeze_panes} {sheet.auto_filter.ref} {merged}")
    for row in sheet.iter_rows():
        print(
            "|".join(f"{c.data_type}:{c.value}" if c.value not in (None, "") else "" for c in row)
        )
    print(*(cell.number_format for cell in row), sep="|")
