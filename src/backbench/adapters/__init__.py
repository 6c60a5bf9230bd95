"""The public bridges from a modelling library to the solver contract: one `run_*` function for each."""
