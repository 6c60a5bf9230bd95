"""The manual is true: its commands and code run as shown, and its links, names and limits are the real ones."""

import doctest
import os
import re
import runpy
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import typer
from commands import EXAMPLES, ROOT
from markdown_it import MarkdownIt

import backbench
from backbench.catalog.problems import PROBLEMS, load_problem
from backbench.cli import app
from backbench.core import input_limits as limits

PAGES = {str(page.relative_to(ROOT)): page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
TEXTS = {name: page.read_text(encoding="utf-8") for name, page in PAGES.items()}
FOUND = re.compile(
    r"(?m)(?<=^  instance ).*|(?<=^  it returned ).*|(?<=^  its answer ).*|(?<=^  right answer ).*|(?<=^  evidence ).*"
)
MAIN = typer.main.get_command(app)


def blocks(name):
    return [token for token in MarkdownIt().parse(TEXTS[name]) if token.type == "fence"]


@pytest.fixture
def shell(here):
    """Runs a line as if in a clone with .venv active, and returns what it printed."""
    shutil.copytree(EXAMPLES, here / "examples")
    shutil.copy(ROOT / "compare.py", here)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free_port = str(probe.getsockname()[1])
    servers = []

    def run(line):
        options = {"shell": True, "env": environment | {"TMPDIR": str(here)}, "stderr": subprocess.STDOUT}
        command, _, comment = line.replace("8786", free_port).partition("  # ")
        if command.startswith("cd "):
            os.chdir(command.removeprefix("cd ").strip())
            return ""
        if command.startswith("cc ") and not shutil.which("cc"):
            pytest.skip("there is no C compiler")
        if ".mzn" in command and not shutil.which("minizinc"):
            pytest.skip("MiniZinc is not installed")
        if command.startswith("make "):  # .ci/run runs these in full
            command = f"make --dry-run --directory '{ROOT}' {command.removeprefix('make ')}"
        if command.rstrip().endswith("&"):
            servers.append(
                subprocess.Popen(command.rstrip("& "), stdout=subprocess.DEVNULL, process_group=0, **options)
            )
            return ""
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=300, **options)
        assert done.returncode == int(comment[6:] if comment.startswith("exits ") else 0), f"{line}\n{done.stdout}"
        return done.stdout

    yield run
    for server in servers:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.mark.parametrize("name", [name for name in PAGES if any(block.info != "text" for block in blocks(name))])
@pytest.mark.slow
def test_the_code_on_a_page_runs_in_order(shell, name):
    for block in blocks(name):
        match block.info.split():
            case ["sh"]:
                for line in block.content.splitlines():
                    shell(line)
            case ["console"]:
                for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.content, re.MULTILINE):
                    # Which small instance a hunt ends on depends on the clock.
                    shown, said = (FOUND.sub("", text) for text in (shown, shell(line)))
                    assert doctest.OutputChecker().check_output(shown, said, doctest.ELLIPSIS), f"{line}\n{said}"
            case ["python"]:
                Path("snippet.py").write_text(block.content, encoding="utf-8")
                shell("python snippet.py")
            case ["text"]:  # a diagram or a fragment
                pass
            case ["diff", file]:
                old, new = (line[1:] for line in block.content.splitlines())
                Path(file).write_text(Path(file).read_text().replace(old, new))
            case [_, file]:
                Path(file).write_text(block.content, encoding="utf-8")
            case _:
                pytest.fail(f"nothing runs the block in line {block.map[0] + 1}")


@pytest.mark.parametrize("command", [MAIN, *MAIN.commands.values()], ids=["main", *MAIN.commands])
@pytest.mark.slow
def test_the_examples_in_the_help_run(shell, command):
    fixed = (EXAMPLES / "dividing_bound.py").read_text().replace("room * (value // weight)", "room * value // weight")
    Path("mine.py").write_text(fixed)
    Path("items.csv").write_text("name,weight,value\ntent,5,9\nstove,4,3\n")
    shutil.copytree(EXAMPLES / "hamilton", "graphs")
    if command.name == "check":
        shell("cc -o mine examples/knapsack_table.c")
    if command.name == "rerun":
        shutil.copy(EXAMPLES / "dividing_bound.py", "mine.py")
        assert backbench.check("knapsack", "mine.py", budget=1).faults
        Path("mine.py").write_text(fixed)
    for _ in range(2 * (command.name in ("list", "report", "diff"))):
        backbench.compare("queens", sizes=4, solvers="textbook")
    examples = re.findall(r"^ +(backbench .*)", command.help, re.MULTILINE)
    assert examples
    for example in examples:
        shell(example)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for link in re.findall(r'(?:\]\(|src=")([^)"]+)', TEXTS[name]):
        path, _, anchor = link.partition("#")
        target = PAGES[name].parent / path if path else PAGES[name]
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], link
    assert f"({name})" in TEXTS["README.md"] or name == "README.md"


def test_the_generated_reference_is_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run make docs"


def test_every_column_of_runs_and_ranking_is_described():
    results = backbench.compare("queens", sizes=4, solvers="textbook", out=None)
    described = set(re.findall(r"`(\w+)`", TEXTS["docs/reference/results.md"]))
    assert {*results.runs.columns, *results.ranking.columns} <= described


def test_the_limits_are_those_stated():
    stated = re.findall(r"\| (?:10\^)?([\d,]+) \|", TEXTS["docs/reference/problems.md"].partition("## Limits")[2])
    actual = [value for name, value in vars(limits).items() if name.startswith("MAX_")]
    assert [int(each.replace(",", "")) for each in stated] == actual


@pytest.mark.parametrize("problem", [*map(load_problem, PROBLEMS)], ids=PROBLEMS)
def test_each_problem_is_described(problem):
    row = next(
        line for line in TEXTS["docs/reference/problems.md"].splitlines() if line.startswith(f"| `{problem.name}` |")
    )
    assert all(name in row for name in [*problem.tasks, *problem.field_names, *problem.families])
    assert all(f"`{name}`" in TEXTS["docs/reference/problems.md"] for name in problem.format_names)
