"""The command line: options, streams and exit codes."""

import gc
import os
import sys
from typing import NoReturn

from safetyspec.cli.signals import Stop


def main() -> NoReturn:
    """Run as a process of its own, which alone may change settings that the whole process shares."""
    stop = Stop()
    stop.listen()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its pool costs more than small tables do
    gc.set_threshold(1_000_000, 20, 20)  # imports and syntax trees make many objects and next to no garbage

    from safetyspec.cli.endings import run

    code = run(sys.argv[1:], stop)
    gc.freeze()  # spares the collection at exit
    sys.exit(code)
