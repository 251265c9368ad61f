"""Holds the front ends against their frameworks. It needs scripts/setup-frameworks."""
