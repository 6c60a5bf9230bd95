"""The problems stated for constraint solvers."""
