"""Searches written without a solver library."""
