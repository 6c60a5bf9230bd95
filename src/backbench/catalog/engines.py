"""The built-in engines. An engine's solver for a problem is the module named after the problem in its package."""

from importlib.util import find_spec
from typing import NamedTuple

from backbench.core.canvas import BLUE, GREEN, ORANGE, PINK, RED, SKY


class Engine(NamedTuple):
    name: str
    is_handwritten: bool
    colour: str
    libraries: dict[str, str]
    """What it needs: each library's name for pip, and the module that it installs."""
    may_be_pure_python: bool = False
    """Whether some of its wheels lack compiled modules, which changes every timing."""

    @property
    def package(self) -> str:
        return f"backbench.{'handwritten' if self.is_handwritten else 'models'}.{self.name}"

    def solves(self, problem: str) -> bool:
        return find_spec(f"{self.package}.{problem}") is not None

    @property
    def how_to_install(self) -> str:
        """The installation advice if one of its libraries is missing, and otherwise an empty string."""
        missing = " ".join(library for library, module in self.libraries.items() if not find_spec(module))
        return f"{self.name} is not installed; to get it, run: pip install {missing}" if missing else ""


# When `check` needs a second answer, it tries the engines in this order.
ENGINES = (
    Engine("tuned", True, BLUE, {"numba": "numba"}),
    Engine("cpsat", False, GREEN, {"ortools": "ortools"}),
    Engine("sat", False, SKY, {"python-sat": "pysat"}),
    Engine("textbook", True, ORANGE, {}),
    Engine("mip", False, RED, {"highspy": "highspy"}),
    Engine("pyconstraint", False, PINK, {"python-constraint2": "constraint"}, may_be_pure_python=True),
)


def missing_engines(problem: str) -> dict[str, str]:
    """Return the uninstalled engines that have a solver for a built-in problem, each with its installation advice."""
    return {engine.name: advice for engine in ENGINES if (advice := engine.how_to_install) and engine.solves(problem)}
