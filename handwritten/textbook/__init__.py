"""The classic backtracking searches, in plain Python. A node is one call of the recursive step."""
