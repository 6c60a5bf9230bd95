"""Checks solutions, and decides from the evidence which runs are right."""
