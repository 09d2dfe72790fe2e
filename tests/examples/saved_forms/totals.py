"""Does what the example's pivot.py does, without pandas."""

import csv
import sys

sys.stdin.reconfigure(encoding="utf-8", newline="")
sys.stdout.reconfigure(encoding="utf-8", newline="")
totals = {}
for row in csv.DictReader(sys.stdin):
    total = totals.setdefault((row["Account Name"], row["category"]), [0, 0])
    total[0] += float(row["ext price"])
    total[1] += int(row["quantity"])
out = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL)
out.writerow(["Account Name", "category", "ext price", "quantity"])
out.writerows([*key, f"{price:.2f}", quantity] for key, (price, quantity) in totals.items())
