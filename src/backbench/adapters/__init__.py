"""Bridges from a library or an external program to the solver contract."""
