"""The wheel, and the cache of compiled kernels."""

import os
import resource
import shutil
import subprocess
import sys
import zipfile

import pytest
from commands import ROOT, backbench


@pytest.mark.slow
def test_the_wheel_adds_one_name_and_runs_without_a_writable_cache(here):
    for name in ("src", "handwritten", "models"):
        shutil.copytree(ROOT / name, here / "source" / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, here / "source")
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd="source", check=True, capture_output=True)
    with zipfile.ZipFile(next(here.glob("*.whl"))) as wheel:
        assert {name.split("/")[0] for name in wheel.namelist() if ".dist-info/" not in name} == {"backbench"}
        assert len([name for name in wheel.namelist() if name.endswith(".py")]) == len(
            [path for name in ("src", "handwritten", "models") for path in (here / "source" / name).rglob("*.py")]
        )
        wheel.extractall("site")
    # Permissions do not stop root, but a file where a folder should be stops everybody.
    for blocked in ("site/backbench/handwritten/tuned/__pycache__", "home"):
        (here / blocked).touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    environment |= {"PYTHONPATH": str(here / "site"), "HOME": str(here / "home"), "XDG_CACHE_HOME": str(here / "home")}
    where = "import backbench.handwritten.tuned as tuned; print(tuned.__file__)"
    assert subprocess.check_output([sys.executable, "-c", where], env=environment, text=True).startswith(str(here))
    assert "1 with answers that agree" in backbench(
        "compare", "loading", "--family", "tight", "--sizes", 6, "--seeds", 1, env=environment
    )


def test_a_second_solve_compiles_nothing():
    backbench("solve", "queens", "--size", 8)
    said = backbench("solve", "queens", "--size", 8, env=os.environ | {"NUMBA_DEBUG_CACHE": "1"})
    assert "data loaded" in said
    assert "data saved" not in said


KERNEL = """
from backbench.handwritten.tuned.compiling import kernel

@kernel
def double(x):
    return 2 * x

print(double(21))
"""


def run_kernel(here, **options):
    (here / "kernel.py").exists() or (here / "kernel.py").write_text(KERNEL)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(here / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    return subprocess.check_output([sys.executable, "kernel.py"], env=environment, text=True, **options)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_made_anew(here, ending):
    run_kernel(here)
    (file,) = here.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:40])
    assert run_kernel(here).endswith("42\n")
    assert "data saved" not in run_kernel(here)


def test_a_cache_that_cannot_be_saved_is_no_error(here):
    assert run_kernel(here, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))).endswith("42\n")
