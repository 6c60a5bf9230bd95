"""The built-in problems. Each module ends in a `PROBLEM`, as a user's own problem file does."""
