"""Seeded inputs, and what the sales pivot of one is."""

import datetime as dt
import random
from collections import defaultdict
from decimal import Decimal

import pyarrow as pa


def sales(count, seed=1):
    """About a tenth of them are bad. Only the last has the category "Zip"."""
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        quantity, price = rng.randint(0, 30), Decimal(rng.randint(500, 9000)) / 100
        day = dt.datetime.fromisoformat("2024-01-01") + dt.timedelta(minutes=number)
        rows.append(
            {
                "order id": number,
                "Account Name": f"{rng.choice(['Alder', 'birch', 'Cèdre'])} {rng.randrange(40)}",
                "category": rng.choice(["Belt", "Shirt", "Shoes"]),
                "quantity": quantity,
                "unit price": price,
                "ext price": price * quantity,
                "date": "2024-02-30 10:00:00" if rng.random() < 0.01 else str(day),
            }
        )
    rows[-1] |= {"category": "Zip", "quantity": 1, "unit price": Decimal(11), "date": "2024-05-06"}
    return pa.Table.from_pylist(rows)


def is_valid(sale):
    return sale["quantity"] > 0 and sale["unit price"] > 10 and "02-30" not in sale["date"]


def report(table):
    valid = list(filter(is_valid, table.to_pylist()))
    categories = sorted({sale["category"] for sale in valid})
    values = ["ext price", "quantity"]
    totals = defaultdict(lambda: {f"{value}_{each}": 0 for value in values for each in categories})
    for sale in valid:
        for value in values:
            totals[sale["Account Name"]][f"{value}_{sale['category']}"] += sale[value]
    return [{"Account Name": name} | totals[name] for name in sorted(totals)]


def readings(count, seed=1):
    """Their sums depend on the order unless they are exact, and one key comes only once."""
    rng = random.Random(seed)
    keys = [None, ""] + [f"k{i}" for i in range(count // 20)]
    columns = {
        "key": [rng.choice(keys) for _ in range(count - 1)] + ["once"],
        "side": [rng.choices([0, 1, 2], [10, 10, 1])[0] for _ in range(count)],
        "x": [rng.uniform(-1, 1) * 10.0 ** rng.randint(-60, 60) for _ in range(count)],
        "price": [Decimal(rng.randint(-(10**15), 10**15)) / 100 for _ in range(count)],
        "note": [rng.choice([None, "é" * 150, f"n{rng.randrange(30)}"]) for _ in range(count)],
    }
    return pa.table(columns)
