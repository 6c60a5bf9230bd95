"""`python -m backbench` is `backbench`."""

from backbench.cli import main

main()
