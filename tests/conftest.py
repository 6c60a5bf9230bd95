import os
from pathlib import Path

import pytest
from files import read_path
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark files."""
    folder = os.environ.get("BACKBENCH_DATA")
    if not folder:
        pytest.skip("BACKBENCH_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file without an extension, and returns its one case and the note on it."""

    def save_and_read(problem, content, **options):
        (path := tmp_path / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        files = read_path(problem, path, **options)
        return files.cases[0], files.notes[0]

    return save_and_read
