def solve(board, search):
    n = board.n

    def go(cols):
        search.node()
        if len(cols) == n:
            return search.found(cols)
        for name in {f"col{c}" for c in range(n)}:
            c = int(name[3:])
            if all(c != d and abs(c - d) != len(cols) - r for r, d in enumerate(cols)):
                go([*cols, c])

    go([])
