"""Readers: each turns a `Source` into the fields of instances, or says what is unclear and how to settle it."""
