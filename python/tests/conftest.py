from harness.fixtures import shared  # noqa: F401
