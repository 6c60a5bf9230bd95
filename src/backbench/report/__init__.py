"""Presents results: DataFrames, CSV files, charts and the HTML report."""
