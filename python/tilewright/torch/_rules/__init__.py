"""How ATen's ops are written in TTIR. Importing a family adds its rules to the table."""

from . import elementwise, indexing, movement, network, reductions, windows  # noqa: F401
from .table import RULES, Out, aten, overloads

__all__ = ["RULES", "Out", "aten", "overloads"]
