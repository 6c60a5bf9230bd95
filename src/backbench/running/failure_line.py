"""Finds the line of a program's standard error that names its failure."""

import re

# In order of trust: an exception as Python, Java and Node.js print it, and then the words of compilers and C libraries.
SIGNS = (
    re.compile(r'(Exception in thread ".*" )?[\w.$]*(Error|Exception)\b.*'),
    re.compile(r".*(\berror\b|undefined reference|assert|terminate called|panic|\*\*\*|fatal).*", re.IGNORECASE),
)


def failure_line(errors: str) -> str:
    lines = [line.rstrip() for line in errors.splitlines() if line.strip()]
    named = (line for sign in SIGNS for line in lines if sign.fullmatch(line))
    return next(named, lines[-1] if lines else "").strip()[:250]
