"""Running one solver on one instance, in a process of its own and under limits."""
