"""Models for python-constraint."""
