"""The plug-in of jobs.cpp as a script."""

import json
import sys

sys.stdin.readline()
print(json.dumps({"protocol": 1, "needs": {"quantity": "int64"}}), flush=True)
for line in sys.stdin:
    message = json.loads(line)
    item = {"quantity": min(message["item"]["quantity"], 40)}
    print(json.dumps({"id": message["id"], "items": [item]}), flush="flush" in message)
