"""Turns the names that users give into problems, solvers and instances."""
