"""Conclusions from a table of runs."""
