"""Checks that the manual's links and anchors resolve, and that the README links to every page."""

import re
import sys

from manual import PAGES, README, ROOT, line_of, prose


def anchors(page):
    """Those that GitHub makes of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


faults = []
unlisted = set(PAGES) - {README}
for page in PAGES:
    text = re.sub(r"^    .*|`[^`\n]*`", "", prose(page), flags=re.MULTILINE)
    for link in re.finditer(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = (page.parent / link[1]).resolve() if link[1] else page
        if not target.exists() or (link[2] and link[2] not in anchors(target)):
            where = f"{page.relative_to(ROOT)}:{line_of(text, link.start())}"
            faults.append(f"{where}: {link[0][1:]} leads nowhere")
        if page == README:
            unlisted.discard(target)
faults += [f"README.md does not link to {page.name}" for page in sorted(unlisted)]
sys.exit("\n".join(faults) or None)
