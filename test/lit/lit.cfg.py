"""Needs no configure step: `lit-22 -v test/lit` works in a built checkout."""

import os
import shutil
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
root = here.parents[1]
tools = Path(os.environ.get("TILEWRIGHT_BIN", root / "build/bin")).resolve()
# FileCheck, not and split-file lie beside lit.
llvm_tools = Path(shutil.which("lit-22")).resolve().parent

config.name = "Tilewright"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = lit_config.params.get("output", str(root / "build/test/lit"))
config.substitutions.append(("%{root}", str(root)))
config.environment["PATH"] = os.pathsep.join([str(tools), str(llvm_tools), os.environ["PATH"]])
for name in ("HOME", "XDG_CACHE_HOME", "TILEWRIGHT_CACHE_DIR"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
