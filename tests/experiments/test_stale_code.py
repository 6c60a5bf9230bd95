"""No old build runs, and neither `--reuse` nor `--resume` accepts a run of code that has changed since."""

import os
import py_compile
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from backbench import InputError, compare, merge, solve
from backbench.running.building import command_for

BOARD = {"problem": "queens", "family": "empty", "sizes": 8}
PYTHON = sys.executable
FAR = "import sys\nsys.path.append('far')\n"
BY_PATH = (
    "from importlib.util import module_from_spec, spec_from_file_location\n"
    "spec = spec_from_file_location('helper', 'far/helper.py')\n"
    "spec.loader.exec_module(helper := module_from_spec(spec))\n"
)
# The instance that warms a solver up is smaller, so these lines run only on the real one.
LATE = "def solve(board, search):\n    if board.n < 8:\n        search.give_up()\n    "
CALLS_COUNT = '#include <stdio.h>\nint count(void);\nint main(void) { printf("%d\\n", count()); }\n'
# Code as written is run only if its output changes with the instance.
READS_N = """#include <stdio.h>
int main(void) {
    int n, counts[] = {1, 1, 0, 0, 2, 10, 4, 40, count(), 352, 724};
    scanf("%d", &n);
    printf("%d\\n", counts[n]);
}
"""
JAVA_MAIN = "public class Main { public static void main(String[] a) { System.out.println(Helper.count()); } }"
HELPERS = {
    "far/helper.py": "COUNT = 92\n",
    "far/helper.txt": "92",
    "far/helper.cjs": "exports.count = 92;\n",
    "far/helper.mjs": "export const count = 92;\n",
    "far/helper.c": "int count(void) { return 92; }\n",
    "Helper.java": "class Helper { static int count() { return 92; } }",
}
SHARED = "cc -shared -fPIC far/helper.c -o far/libhelper.so"


@pytest.fixture(autouse=True)
def files(here, monkeypatch):
    monkeypatch.setattr("backbench.api.comparing.export", lambda *_, **__: None)  # the page takes longer than all else
    monkeypatch.setattr("backbench.api.comparing.chart_library", lambda: None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(here / "cache"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # a Python program misses a quick edit of equal length
    write(HELPERS)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def edit(name, old="92", new="93"):
    Path(name).write_text(Path(name).read_text().replace(old, new))


def require(*tools):
    if not all(map(shutil.which, tools)):
        pytest.skip(f"needs {', '.join(tools)}")


def answer_and_reuse(solver):
    (run,) = compare(**BOARD, solvers=solver, reuse=True).runs.itertuples()
    return run.answer, str(run.reused).startswith("1")


def kind(name, solver, files, edited, *, build="true", once="true", needs=(), slow=True):
    return pytest.param(solver, files, edited, build, once, needs, id=name, marks=[pytest.mark.slow] * slow)


def python(name, text, edited="far/helper.py", **options):
    return kind(name, "mine.py", {"mine.py": text}, edited, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    "solver, sources, edited, build, once, needs",
    [
        python("outside the folder", f"{FAR}import helper\n{LATE}return helper.COUNT"),
        python("loaded by path", f"{BY_PATH}{LATE}return helper.COUNT", slow=False),
        python("imported late", f"{FAR}{LATE}import helper; return helper.COUNT", slow=False),
        python("run by path", f"import runpy\n{LATE}return runpy.run_path('far/helper.py')['COUNT']"),
        python("a data file", f"{LATE}return int(open('far/helper.txt').read())", "far/helper.txt"),
        python(
            "a library that Python opens late",
            f"import ctypes\n{LATE}return ctypes.CDLL('far/libhelper.so').count()",
            "far/helper.c",
            build=SHARED,
            needs=["cc"],
        ),
        kind(
            "a static program that Python starts",
            "mine.py",
            {
                "mine.py": f"import subprocess\n{LATE}return int(subprocess.check_output('./main', cwd='far'))",
                "main.c": CALLS_COUNT,
            },
            "far/helper.c",
            build="cc -static main.c far/helper.c -o far/main",
            needs=["cc"],
        ),
        kind(
            "a program's shared library",
            "cmd:./main",
            {"main.c": CALLS_COUNT},
            "far/helper.c",
            build=SHARED,
            once="cc main.c -o main -Lfar -lhelper -Wl,-rpath,$PWD/far",
            needs=["cc"],
            slow=False,
        ),
        kind(
            "a Python program",
            f"cmd:{PYTHON} mine.py",
            {"mine.py": f"{BY_PATH}print(helper.COUNT)"},
            "far/helper.py",
        ),
        kind(
            "a computed require",
            "cmd:node mine.js",
            {"mine.js": "console.log(require(['./far', 'helper.cjs'].join('/')).count)"},
            "far/helper.cjs",
            needs=["node"],
        ),
        kind(
            "a computed import",
            "cmd:node mine.mjs",
            {"mine.mjs": "console.log((await import(['./far', 'helper.mjs'].join('/'))).count)"},
            "far/helper.mjs",
            needs=["node"],
        ),
        kind(
            "a Java class",
            "cmd:java -cp classes Main",
            {"Main.java": JAVA_MAIN},
            "Helper.java",
            build="javac -d classes Helper.java",
            once="javac -d classes Main.java",
            needs=["javac"],
        ),
        kind(
            "a nested header",
            "mine.c[input=n]",
            {"mine.c": f'#include "lib/outer.h"\n{READS_N}', "lib/outer.h": '#include "far/helper.c"\n'},
            "far/helper.c",
            needs=["cc"],
        ),
    ],
)
def test_a_run_is_kept_until_anything_that_it_used_changes(solver, sources, edited, build, once, needs):
    require(*needs)
    write(sources)
    subprocess.run(f"{build} && {once}", shell=True, check=True)
    assert [answer_and_reuse(solver), answer_and_reuse(solver)] == [("92", False), ("92", True)]
    edit(edited)
    subprocess.run(build, shell=True, check=True)
    with pytest.raises(InputError, match=r"(?i)(helper\.\w+|main), which \S+ uses"):
        compare(resume=True)
    assert answer_and_reuse(solver) == ("93", False)


@pytest.mark.parametrize("loading", [f"{FAR}import helper\n", BY_PATH], ids=["imported", "loaded by path"])
def test_cached_bytecode_hides_no_edit(loading):
    write({"mine.py": f"{loading}def solve(board, search):\n    return helper.COUNT"})
    py_compile.compile("far/helper.py", invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    before = os.stat("far/helper.py")
    edit("far/helper.py")
    os.utime("far/helper.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert solve("queens", size=8, solver="mine.py").answer == 93


@pytest.mark.slow
def test_what_a_shell_ran_is_run_again_unless_the_user_says_where_its_code_is():
    write({"run.sh": ". far/helper.sh", "far/helper.sh": "echo 92"})
    assert [answer_and_reuse("cmd:sh run.sh[uses=far]") for _ in range(2)] == [("92", False), ("92", True)]
    assert [answer_and_reuse("cmd:sh run.sh") for _ in range(2)] == [("92", False), ("92", False)]
    edit("far/helper.sh")
    told = []
    resumed = compare(resume=True, tell=told.append)
    assert (resumed.experiment.id, resumed.runs["answer"].tolist()) == (4, ["93"])
    assert "All runs of run are made again" in told[-1]
    assert answer_and_reuse("cmd:sh run.sh[uses=far]") == ("93", False)


@pytest.mark.slow
def test_another_search_path_may_lead_to_another_helper(monkeypatch):
    write({"mine.py": f"{LATE}import helper; return helper.COUNT", "other/helper.py": "COUNT = 93"})
    for folder, count in (("far", "92"), ("other", "93")):
        monkeypatch.setenv("PYTHONPATH", folder)
        assert answer_and_reuse("mine.py") == (count, False)


@pytest.mark.slow
def test_merge_judges_the_runs_of_one_solver_from_two_folders_together(monkeypatch):
    monkeypatch.setattr("backbench.api.merging.export", lambda *_, **__: None)
    for folder, count in (("first", "93"), ("second", "92")):
        write({f"{folder}/mine.py": f"import os\n{LATE}return int(os.environ['COUNT'])"})
        monkeypatch.setenv("COUNT", count)
        compare(**BOARD, solvers=f"{folder}/mine.py")
    assert merge(["results"], "both").runs["verdict"].tolist() == ["wrong"]


@pytest.mark.slow
def test_a_killed_run_still_tells_what_it_imported():
    write({"mine.py": f"{FAR}{LATE}import helper, time; time.sleep(helper.COUNT)"})
    compare(**BOARD, solvers="mine.py", time_limit=0.5)
    edit("far/helper.py")
    with pytest.raises(InputError, match=r"helper\.py, which mine uses"):
        compare(resume=True)


@pytest.mark.slow
def test_a_function_is_the_same_in_another_process_until_its_class_changes():
    script = (
        "import backbench\nclass Table:\n    names = {'a', 'b', 'c', 'd'}\n    def count(self): return 92\n"
        "def mine(board, search): return Table().count()\n"
        "backbench.api.comparing.export = lambda *_: None\n"
        "backbench.compare('queens', family='empty', sizes=8, solvers=mine, resume=True)\n"
    )

    def complaint(text):
        write({"script.py": f"import backbench.api.comparing\n{text}"})
        return subprocess.run([PYTHON, "script.py"], capture_output=True, text=True).stderr

    assert (complaint(script), complaint(f"# a line more\n{script}")) == ("", "")
    assert "the source of mine" in complaint(script.replace("92", "93"))


def test_a_build_follows_its_nested_headers_and_the_ones_that_hide_them():
    def printed():
        return subprocess.check_output(command_for(Path("my code/mine.c")), text=True).strip()

    require("cc")
    write({"my code/mine.c": f'#include "lib/outer.h"\n{CALLS_COUNT}', "my code/lib/outer.h": '#include "inner.h"\n'})
    write({"my code/inner.h": HELPERS["far/helper.c"]})
    assert (printed(), printed(), len(list(Path("cache").rglob("program")))) == ("92", "92", 1)
    edit("my code/inner.h")
    assert printed() == "93"
    write({"my code/lib/inner.h": "int count(void) { return 94; }\n"})
    assert printed() == "94"


@pytest.mark.slow
def test_an_edited_java_helper_is_built_again():
    require("javac")
    shutil.copytree(Path(__file__).with_name("java_helper"), ".", dirs_exist_ok=True)
    solver = 'KnapsackMain.java[input="n capacity (weight value)*"]'
    assert solve("knapsack", "sack.json", solver=solver).answer == 7
    edit("Knapsack.java", "return ", "return 1000 + ")
    solved = solve("knapsack", "sack.json", solver=solver)
    assert (solved.answer, solved.judged.verdict) == (1007, "wrong")
