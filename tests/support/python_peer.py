"""The Python side of python_peer.hpp."""

import base64
import sys


def serve(commands):
    """Calls the methods of `commands` that the test asks for, until the test closes its end."""
    for line in sys.stdin:
        name, *arguments = (base64.b64decode(word).decode() for word in line[:-1].split(" "))
        answer = getattr(commands, name)(*arguments) or ""
        print(base64.b64encode(str(answer).encode()).decode(), flush=True)
