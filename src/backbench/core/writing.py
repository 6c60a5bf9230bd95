"""Writes a file atomically: it is replaced whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path

from backbench.core.errors import InputError


def replace_file(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        os.replace(draft, path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(f"cannot write {path}: {error.strerror}") from None
