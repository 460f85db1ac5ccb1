"""Runs a driver once for each line of arguments, so that its slow imports happen only once.

    serve.py DRIVER < LINES

Each answer is followed by a line that says `served`.
"""

import runpy
import sys

driver = sys.argv[1]
for line in sys.stdin:
    sys.argv = [driver, *line.split()]
    runpy.run_path(driver)
    print("served", flush=True)
