"""What every layer shares: the solver contract, the records, errors, and the limits on input."""
