import argparse
import sys
import tempfile
from pathlib import Path

from . import __doc__ as summary
from . import device, host, models
from .measure import Bench, Unavailable, describe_host

GROUPS = {group.__name__: group for group in (*host.GROUPS, *device.GROUPS, *models.GROUPS)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=summary)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--loops", type=int, default=5, help="each time is the best of this many")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"there is no group called {', '.join(sorted(unknown))}")
    if args.loops < 1:
        parser.error("--loops must be at least 1")

    print(describe_host())
    print("\n| Work | Measured | Ratio | Target | Met |\n|---|---|--:|--:|---|", flush=True)
    for name in args.groups or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            try:
                for row in GROUPS[name](Bench(Path(folder), args.loops)):
                    print(row, flush=True)
            except Unavailable as reason:
                print(f"| {name} | Not run: {reason} | | | |", flush=True)
    return 0


sys.exit(main())
