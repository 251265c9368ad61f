"""Sets up the vendor's Metalium package, and links kernels with its compiler."""

import os
from pathlib import Path

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")

# The runtime looks in the same place.
PREFIX = Path(os.environ.get("TILEWRIGHT_METALIUM_DIR") or _CACHE / "tilewright/metalium").resolve()
CONDA = PREFIX / "conda"
# The repaired copy, which becomes TT_METAL_HOME.
HOME = PREFIX / "home"
SOURCE = Path(__file__).resolve().parents[2]
