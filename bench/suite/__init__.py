"""Measures Tilewright beside its peers, in one run, and prints the ratios as a table."""
