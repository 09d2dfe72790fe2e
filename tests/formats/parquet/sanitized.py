"""Run round_trips.py under ASan, and fail if the relay leaks: sanitized.py COMPILER RELAY.

Python and the peers leave memory behind as they end, so only the leaks that were allocated
under a call of the relay count. One such leak is made on purpose, and has to be found.
"""

import os
import subprocess
import sys
from pathlib import Path

compiler, relay, *selection = sys.argv[1:]
runtimes = [
    subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()
    for name in ("libasan.so", "libstdc++.so")
]
done = subprocess.run(
    [sys.executable, "-B", Path(__file__).with_name("round_trips.py"), relay, *selection],
    env=os.environ
    | {
        "LD_PRELOAD": " ".join(runtimes),
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "ASAN_OPTIONS": "detect_leaks=1:leak_check_at_exit=0:symbolize=0",
    },
    stderr=subprocess.PIPE,
    text=True,
    errors="replace",
    check=False,
)
results, _, report = done.stderr.partition("ERROR: LeakSanitizer")
print(results)
ours = [each for each in report.split("\n\n") if " leak of " in each and Path(relay).name in each]
planted = [each for each in ours if "000 byte(s) in " in each.splitlines()[0]][:1]
if done.returncode != 0 or len(ours) != 1 or not planted:
    sys.exit("\n\n".join([f"exit code {done.returncode}; one planted leak was expected:", *ours]))
