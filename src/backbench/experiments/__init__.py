"""Planning, running and storing an experiment."""
