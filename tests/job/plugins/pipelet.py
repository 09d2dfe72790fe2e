"""The script plug-in of the tests. It does what the class in plugins_test.cpp does, and "fault" makes it misbehave."""

import json
import os
import sys
import time

hello = json.loads(input())
config = hello["config"]
fault = config.get("fault")
token = config.get("token", "")


def say(message):
    print(json.dumps(message), flush=True)


def answer(item):
    if fault == "echo":
        return [item]
    if fault == "show":
        return [{"copy": 0, "name": json.dumps(item, separators=(",", ":"))}]
    if item["n"] < 0:
        raise ValueError(f"negative {token}")
    return [{"copy": i + config.get("first", 1), "n": item["n"] * 10} for i in range(item["n"])]


declaration = {
    "protocol": 1,
    "config": ["declare", "fault", "first", "token"],
    "needs": {"n": "int64"},
    "adds": {"copy": "int64"},
}
say({"log": f"{hello['name']} has {token}", "level": "warning"})
say(declaration | config.get("declare", {}))
for line in sys.stdin:
    message = json.loads(line)
    if message["id"] == 2 and fault not in (None, "echo", "show", "late", "extra"):
        sys.stdout.flush()
        if fault == "crash":
            raise RuntimeError(f"no luck with {token}")
        if fault == "kill":
            os.kill(os.getpid(), 9)
        if fault == "quit":
            sys.exit(0)
        if fault == "stall":
            time.sleep(60)
        if fault != "skip":
            print(fault, flush=True)
        continue
    try:
        reply = {"items": answer(message["item"])}
    except ValueError as problem:
        reply = {"error": str(problem)}
    print(json.dumps({"id": message["id"]} | reply), flush="flush" in message)
if fault == "extra":
    say({"id": 9, "items": []})
say({"log": "done"})
sys.exit(3 if fault == "late" else 0)
