"""Fixtures for the tests of test/ and of python/tests."""

from pathlib import Path

import pytest

from .tools import SHARED


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of shared files. A test that asks for it is skipped where it is absent."""
    if not SHARED.is_dir():
        pytest.skip(f"{SHARED} is absent")
    return SHARED
