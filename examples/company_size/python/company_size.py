"""The plug-in of company_size.cpp as a script. docs/plugins.md has the protocol."""

import json
import sys

least = {"huge": 250000, "large": 100000, "medium": 50000}


def say(message: dict[str, object], flush: bool = True) -> None:
    print(json.dumps(message), flush=flush)


def band(employees: int) -> str:
    return next((name.title() for name, count in least.items() if employees >= count), "Small")


config = json.loads(sys.stdin.buffer.readline())["config"]
say({"protocol": 1, "config": [*least], "needs": {"employees": "int64"}, "adds": {"size": "text"}})
least = {name: int(config.get(name, usual)) for name, usual in least.items()}
say({"log": f"a company is huge from {least['huge']} employees"})

for line in sys.stdin.buffer:
    message = json.loads(line)
    employees = message["item"]["employees"]
    if employees < 0:
        say({"id": message["id"], "error": "the number of employees is negative"})
    else:
        say({"id": message["id"], "items": [{"size": band(employees)}]}, flush="flush" in message)
