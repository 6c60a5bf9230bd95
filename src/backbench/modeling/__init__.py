"""Turns a user's model into a problem or a solver."""
