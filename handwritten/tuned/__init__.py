"""The best exact searches we can write, compiled with Numba."""
