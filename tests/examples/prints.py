"""prints.py PROGRAM LINE... checks that the program prints exactly these lines."""

import subprocess
import sys

printed = subprocess.run([sys.argv[1]], check=True, stdout=subprocess.PIPE, text=True).stdout
assert printed.splitlines() == sys.argv[2:], printed
