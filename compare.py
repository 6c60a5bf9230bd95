"""`python compare.py ARGS` is `backbench compare ARGS`."""

import sys
from importlib.util import find_spec

if __name__ == "__main__":
    if not find_spec("backbench"):
        sys.exit("backbench is not installed for this Python: run 'make compare', or 'pip install .' first")
    from backbench.cli import main

    main(["compare", *sys.argv[1:]])
