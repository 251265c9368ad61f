"""Options that add the tests which are left out by default."""

import os
import random
import signal
import subprocess
import sys

import pytest

from harness.fixtures import shared  # noqa: F401
from harness.tools import ROOT

OPTIONAL = {
    "metalium": "also run the tests that need the vendor's packages",
    "slow": "also run the tests that take minutes",
    "systems": "also run the tests that install in fresh systems",
}


def current_commit():
    command = ["git", "rev-parse", "HEAD"]
    in_git = (ROOT / ".git").exists()
    return subprocess.check_output(command, cwd=ROOT, text=True).strip() if in_git else "0"


def pytest_addoption(parser):
    for marker, meaning in OPTIONAL.items():
        parser.addoption(f"--{marker}", action="store_true", help=meaning)
    parser.addoption(
        "--link-share",
        type=float,
        default=1,
        help="with --metalium, link only this share of the distinct kernels",
    )
    parser.addoption(
        "--link-seed",
        default=current_commit(),
        help="chooses that share, and the samples of long tests; by default each commit differs",
    )
    parser.addoption("--binary", choices=("ttm", "ttnn"), default="ttm", help="what to compile to")


def pytest_configure(config):
    # The manual's `python3` has NumPy, as this one does.
    os.environ["PATH"] = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    # A shell's background job ignores Ctrl-C, and so would the tools that tests interrupt.
    if not hasattr(config, "workerinput"):
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_report_header(config):
    if config.getoption("link_share") < 1:
        return f"kernels are sampled by --link-seed {config.getoption('link_seed')}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("ttsim") and not os.environ.get("TILEWRIGHT_TTSIM"):
        pytest.skip("TILEWRIGHT_TTSIM does not name a libttsim.so")


def spread_out(items):
    """Workers take runs of neighbours, and one would get all the frameworks' long tests."""
    long = [item for item in items if item.path.parent.name == "frameworks"]
    ordered = [item for item in items if item not in long]
    for index, item in enumerate(long):
        ordered.insert(index * len(items) // (2 * len(long)), item)
    return ordered


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    unwanted = [marker for marker in OPTIONAL if not config.getoption(marker)]
    if "metalium" in unwanted:
        unwanted.append("ttsim")
    left_out = {item for item in items if any(map(item.get_closest_marker, unwanted))}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = spread_out([item for item in items if item not in left_out])


@pytest.fixture
def sample(pytestconfig):
    """Takes every nth of some items, from a start that each commit changes; with --slow, all."""

    def take(items, step):
        start = random.Random(pytestconfig.getoption("link_seed")).randrange(step)
        return items if pytestconfig.getoption("slow") else items[start::step]

    return take
