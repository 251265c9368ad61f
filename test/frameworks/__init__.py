"""Holds the front ends against their frameworks. Run these with scripts/frameworks."""
