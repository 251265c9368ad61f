"""Copies the files that the manual uses into ./examples: python -m tilewright.examples"""

import shutil
import sys

from ._tools import INSTALL


def main() -> str | None:
    if sys.argv[1:]:
        return __doc__
    try:
        shutil.copytree(
            INSTALL / "share/examples", "examples", ignore=shutil.ignore_patterns("__pycache__")
        )
    except OSError as error:
        return f"error: cannot make the folder `examples`: {error.strerror or error}"
    print(f"Made ./examples. The manual starts at {INSTALL / 'share/README.md'}")
    return None


if __name__ == "__main__":
    sys.exit(main())
