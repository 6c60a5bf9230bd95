import shutil

import pytest


@pytest.fixture
def minizinc(here):
    """A folder to work in, for a test that needs MiniZinc."""
    if not shutil.which("minizinc"):
        pytest.skip("MiniZinc is not installed")
    return here
