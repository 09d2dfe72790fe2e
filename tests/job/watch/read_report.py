"""Reads a report and a summary with Python's own parsers, and prints what it finds as CSV."""

import csv
import json
import sys
from html.parser import HTMLParser
from itertools import combinations
from pathlib import Path


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.boxes, self.arrows, self.rows, self.text = set(), [], 0, [], ""

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        assert not {"src", "href"} & values.keys() and not any(n.startswith("on") for n in values)
        self.tags.add(tag)
        self.arrows += tag == "path"
        self.text = ""
        if tag == "rect":
            self.boxes.append([int(values[name]) for name in ("x", "y", "width", "height")])
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        if tag == "td":
            self.rows[-1].append(self.text)
        if tag == "p":
            self.rows.append([self.text])


page = Page()
page.feed(Path(sys.argv[1]).read_text(encoding="utf-8"))
summary = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))
stages = summary.pop("stages")

assert not page.tags & {"script", "img", "link", "b"}, page.tags
assert len(page.boxes) == len(stages)
assert page.arrows == sum(len(stage["inputs"]) for stage in stages)
for a, b in combinations(page.boxes, 2):
    assert abs(a[0] - b[0]) > a[2] or abs(a[1] - b[1]) > a[3], "two boxes overlap"
for box, stage in zip(page.boxes, stages, strict=True):
    assert all(page.boxes[each][1] < box[1] for each in stage["inputs"]), "an arrow points up"
    assert stage["in"] + stage["added"] == stage["out"] + stage["bad"] + stage["dropped"]
    shown = [stage["name"]] + [f"{stage[key]:,}" for key in ("in", "out", "bad", "dropped")]
    assert any([row[0].strip(), *row[1:5]] == shown for row in page.rows if row), shown

sys.stdout.reconfigure(encoding="utf-8")
out = csv.writer(sys.stdout)
out.writerow(["fact"])
out.writerows([f"{key}={value}"] for key, value in summary.items())
out.writerows([f"{rule['rule']}={rule['count']}"] for stage in stages for rule in stage["rules"])
out.writerows(["|".join(row)] for row in page.rows if row)
