"""The distant files of a solver: those that it imports from outside its folder and the installed libraries.

Its identity cannot cover them, as they show only once it is loaded. Each run has their hashes among its libraries.
"""

import os
from collections.abc import Iterable

from backbench.catalog.solvers import Solver
from backbench.running.supervisor import Supervisor

Libraries = Iterable[tuple[str, str]]
Distant = frozenset[tuple[str, str]]


def distant_files(libraries: Libraries) -> Distant:
    """Return the name and hash of each distant file. Its folder does not matter."""
    return frozenset((os.path.basename(name), digest) for name, digest in libraries if os.path.isabs(name))


class ImportSupervisor(Supervisor):
    def imports(self, solver: Solver) -> Libraries:
        """Return what a prepared solver has imported so far."""
        return self._workers[solver].libraries
