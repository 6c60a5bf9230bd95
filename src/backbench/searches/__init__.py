"""Hunting for a fault, shrinking it, and saving it as a regression test."""
