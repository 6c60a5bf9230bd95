"""Which files in a folder are instances."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from backbench.core.errors import InputError
from backbench.core.records import STORE_NAME

NOT_INSTANCES = {
    "hidden": r"(\.|~\$).*|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini",
    "a backup": r".*(~|\.bak|\.orig)",
    "a document": r"(read[-_ ]?me|licen[cs]e|copying|notes?)(\..*)?|.*\.(md|rst|html?|pdf|docx?|pptx?|log)",
    "a solution": r".*\.(tour|sol|out|ans)",
    "a program": r"makefile|.*\.(py|pyc|ipynb|r|sh|c|cpp|h|java)",
    "a picture": r".*\.(png|svg|jpe?g|gif)",
    "a workbook; save its sheet as CSV": r".*\.(xlsx?|ods|numbers)",
    "an archive; unpack it": r".*\.(zip|gz|tgz|bz2|xz|7z|tar)",
}


def in_folder(folder: str) -> Iterator[tuple[str, str]]:
    """Each path, in natural order, with the reason to pass it over if there is one."""
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for entry in sorted(entries, key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), each.name)):
        kind = next((kind for kind, name in NOT_INSTANCES.items() if re.fullmatch(name, entry.name, re.I)), "")
        if not entry.is_dir():
            yield entry.path, kind or ("" if entry.is_file() else "not a plain file")
        elif kind == "hidden" or entry.is_symlink():
            yield entry.path, kind or "a link to a folder"
        elif Path(entry, STORE_NAME).exists():
            yield entry.path, "a results folder"
        else:
            yield from in_folder(entry.path)
