"""Prints the rows of an XML file as Python's ElementTree reads them, one JSON object to a line."""

import json
import re
import sys
from xml.etree import ElementTree

NIL = "{http://www.w3.org/2001/XMLSchema-instance}nil"
MARKS = "{urn:penstock:xml:1}"


def name(tag):
    return re.sub(r"_x([0-9A-F]{4,8})_", lambda found: chr(int(found[1], 16)), tag)


def value(element):
    if element.get(NIL) == "true":
        return None
    if element.get(MARKS + "list"):
        return [value(item) for item in element]
    if len(element) == 0:
        return element.text or ""
    members = {"@" + key: None for key in element.get(MARKS + "nil", "").split()}
    members |= {"@" + key: text for key, text in element.items() if not key.startswith("{")}
    return members | {name(child.tag): value(child) for child in element}


with open(sys.argv[2], "w", encoding="utf-8") as out:
    for record in ElementTree.parse(sys.argv[1]).getroot():
        print(json.dumps(value(record), ensure_ascii=False, separators=(",", ":")), file=out)
