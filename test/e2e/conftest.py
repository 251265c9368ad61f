"""Runners for each back end. With --metalium, the vendor's compiler links what they compile."""

import hashlib
import os
import random

import pytest

from harness.runner import Runner
from metalium.kernels import kernels_of
from metalium.link import link_all


@pytest.fixture(scope="session")
def link_new_kernels(pytestconfig, tmp_path_factory):
    # The workers of a parallel run share the folder above their own.
    base = tmp_path_factory.getbasetemp()
    claims = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "linked"
    claims.mkdir(exist_ok=True)
    share = pytestconfig.getoption("link_share")

    def claim(kernel):
        name = hashlib.sha256(repr(kernel).encode()).hexdigest()
        if random.Random(name + pytestconfig.getoption("link_seed")).random() >= share:
            return False
        try:
            (claims / name).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def link(binary):
        failures, _ = link_all(list(filter(claim, kernels_of(binary))), jobs=1)
        assert not failures, "\n".join(failures)

    return link if pytestconfig.getoption("metalium") else None


@pytest.fixture
def simulator(tmp_path, pytestconfig, link_new_kernels):
    """For what is too large for ttsim, or concerns no back end."""
    return Runner(tmp_path, "simulator", pytestconfig.getoption("binary"), link_new_kernels)


@pytest.fixture
def ttsim(tmp_path, pytestconfig):
    return Runner(tmp_path, "metalium", pytestconfig.getoption("binary"))


@pytest.fixture(params=["simulator", pytest.param("ttsim", marks=pytest.mark.ttsim)])
def runner(request):
    """Each back end in turn. Compiling is deterministic, so both get the same binary."""
    return request.getfixturevalue(request.param)
