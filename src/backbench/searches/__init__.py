"""Searches over instances: for one on which a solver fails, for a smaller one, and for one that makes it slow.

Read `inputs`, `examiner`, `hunt`, `shrinking` and `verdict` in that order. `checking` puts them together.
"""
