"""Lines of code, against files counted by hand."""

import pytest

from backbench.running.code_files import built_in_file, code_files, lines_of_code

SOLVER = '''"""A docstring
of two lines."""

import os  # 1
from helper import step  # 2

# A comment.
LIMIT = 3  # 3
"""What the limit means."""
TEXT = """4
5"""


def solve(  # 6
    board, search  # 7
):  # 8
    """Its docstring."""
    from package import inner  # 9
'''


def test_code_counts_once_with_the_helpers_that_it_imports(tmp_path):
    files = {
        "mine.py": SOLVER,
        "helper.py": 'import mine\ndef step(): "a docstring beside code"\n',
        "package/__init__.py": "",
        "package/inner.py": "from .deep import x\n",
        "package/deep.py": "x = 1\n",
        "package/unused.py": "y = 1\n",
        "unused.py": "z = 1\n",
    }
    (tmp_path / "package").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert lines_of_code(tmp_path / "mine.py") == 9 + 2 + 1 + 1


@pytest.mark.parametrize("folder, package, lines", [("site-packages", "mine", 3), ("target", "backbench", 2)])
def test_an_installed_solver_counts_no_library_and_no_framework(tmp_path, folder, package, lines):
    for name in (f"{package}/__init__.py", f"{package}/helper.py", "library.py"):
        (path := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("" if "__init__" in name else "x = 1\n")
    (entry := tmp_path / folder / package / "solver.py").write_text(f"import library\nimport {package}.helper\n")
    assert lines_of_code(entry) == lines


def test_a_model_counts_its_shared_helpers():
    model, *helpers = (built_in_file(f"backbench.models.{name}") for name in ("cpsat.knight", "cpsat.circuit"))
    assert 5 < lines_of_code(model) - lines_of_code(helpers[0]) < len(model.read_text().splitlines())


def test_what_is_not_python_has_no_count(tmp_path):
    (tmp_path / "mine.c").write_text("int main() {}")
    assert lines_of_code(tmp_path / "mine.c") is lines_of_code(tmp_path / "gone.py") is None


def test_a_scripts_files_are_all_that_it_requires_or_imports(here):
    texts = {
        "app/main.js": "const a = require('./a'), fs = require('fs'); import b from \"../b.mjs\"; require('./gone')",
        "app/a.js": "require('./main.js'); require( `./lib` ); require('./table')",
        "app/lib/index.js": "",
        "app/table.json": "",
        "b.mjs": "import './c.mjs'",
        "c.mjs": "",
    }
    (here / "app/lib").mkdir(parents=True)
    for name, text in (texts | {"app/fs.js": ""}).items():
        (here / name).write_text(text)
    assert sorted(code_files(here / "app/main.js")) == sorted(here / name for name in texts)
