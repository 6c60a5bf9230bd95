"""Every limit on input. Each is checked before the work or the memory that it guards is spent."""

MAX_FILE_MB = 100
MAX_LINES = 6_000_000
MAX_INSTANCES = 500_000  # in one file
MAX_NESTING = 20

MAX_DIGITS = 100  # numbers go up to 10 to this power
MAX_PLACES = 30

MAX_ITEMS = 2_000_000  # and cells on one line
MAX_EDGES = 5_000_000
MAX_VERTICES = 2 * MAX_EDGES  # all that an edge list can name, so that counting its lines is enough
MAX_ISOLATED = 1_000_000  # in Pajek and sparse6, where a few bytes make a library build each vertex
MAX_QUEENS = 100_000
MAX_SQUARES = 1_000_000
MAX_POINTS = 100_000  # cities given as points
MAX_MEASURED_POINTS = 5000  # of which a solver may ask for all the distances
MAX_MATRIX_ROWS = 2000  # cities given as a matrix
MAX_COORDINATE = 10**14  # times the scale, so that a double still holds every whole distance

MAX_SIZE = 2_000_000  # of a generated instance
MAX_TOTAL_SIZE = 20_000_000  # of all that one experiment generates, as they are held together
MAX_RUNS = 2_000_000
MAX_GRID = 1000  # solvers from the settings of one
MAX_SEED = 2_000_000_000  # with the repeats added, it fits an engine's 32 bits
MAX_THREADS = 1024  # and jobs


def within(count: int, limit: int, what: str) -> int:
    if count > limit:
        raise ValueError(f"too many {what}: the limit is {limit:,}")
    return count
