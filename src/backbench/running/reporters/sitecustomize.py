"""Makes a Python process report the files that it imports or opens, and the programs that it starts.

Python imports a module of this name as it starts. That may be any Python 3, so this uses nothing from backbench.
It wraps a few functions, because an audit hook would also hear each `id()`, and double the time of a `deepcopy`.
"""

import builtins
import io
import os
import sys
from importlib import machinery

TYPE_CHECKING = False
if TYPE_CHECKING:  # importing `typing` would add to a program's time
    from typing import Any

FOLDER = os.environ.get("BACKBENCH_REPORTS", "")
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
reported: "set[tuple[str, str, int]]" = set()


def report(kind: str, text: str) -> None:
    descriptor = os.open(f"{FOLDER}/python.{os.getpid()}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        os.write(descriptor, os.fsencode(f"{kind} {text}\0"))
    finally:
        os.close(descriptor)


def report_file(kind: str, file: "Any") -> None:
    """Report a file, unless it is as it was at the last report."""
    try:
        path = os.path.abspath(os.fsdecode(file))
        if path.startswith(STANDARD_LIBRARY) and "-packages" not in path:
            return
        state = kind, path, 0 if kind == "wrote" else os.stat(path).st_ctime_ns
        if state not in reported:
            reported.add(state)
            report(kind, path)
    except (OSError, TypeError, ValueError):  # it is missing, or is a descriptor
        pass


class Opener:
    """Stands in for `open`. Unlike a function, it does not turn into a method when a class holds it."""

    def __init__(self, original: "Any", kind: str) -> None:
        self.__wrapped__, self.__name__, self.kind = original, original.__name__, kind

    def __call__(self, file: "Any", *arguments: "Any", **options: "Any") -> "Any":
        mode = arguments[0] if arguments else options.get("mode", "r")
        report_file("wrote" if set(str(mode)) & set("wax+") else self.kind, file)
        return self.__wrapped__(file, *arguments, **options)

    def __reduce__(self) -> "Any":
        return getattr, (builtins, "open")


def watch_imports(loader_class: "Any", method: str) -> None:
    original = getattr(loader_class, method)

    def load(loader: "Any", *arguments: "Any") -> "Any":
        report_file("code", loader.path)
        return original(loader, *arguments)

    setattr(loader_class, method, load)


def watch_programs(popen: "Any") -> None:
    original = popen.__init__

    def start(process: "Any", *arguments: "Any", **options: "Any") -> None:
        original(process, *arguments, **options)
        if (options.get("env") or {}).get("BACKBENCH_REPORTS") != "":
            command = process.args if isinstance(process.args, (list, tuple)) else [process.args]
            name = "sh" if options.get("shell") else os.fsdecode(command[0])
            if os.sep in name:
                name = os.path.abspath(os.path.join(os.fsdecode(options.get("cwd") or "."), name))
            report("started", f"{process.pid} {name}")

    popen.__init__ = start


def execute_module(loader: "Any", module: "Any", original: "Any" = machinery.SourceFileLoader.exec_module) -> None:
    original(loader, module)
    if module.__name__ == "subprocess":  # it is slow to import, so wait until the program does
        watch_programs(module.Popen)


if __name__ == "sitecustomize":
    if FOLDER and os.path.isdir(FOLDER):
        report("code", "")  # shows that this process reports
        builtins.open = io.open = Opener(open, "read")
        if hasattr(io, "open_code"):
            io.open_code = Opener(io.open_code, "code")  # type: ignore[assignment]
        watch_imports(machinery.SourceFileLoader, "get_code")
        watch_imports(machinery.SourcelessFileLoader, "get_code")
        watch_imports(machinery.ExtensionFileLoader, "create_module")
        if "subprocess" in sys.modules:
            watch_programs(sys.modules["subprocess"].Popen)
        machinery.SourceFileLoader.exec_module = execute_module  # type: ignore[assignment, method-assign]
    # Make way for the installation's own module of this name.
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours
