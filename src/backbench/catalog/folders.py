"""Lists the files to read, and says why others in a folder are skipped."""

import os
import re
from collections.abc import Iterable, Iterator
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
    "a workbook; name an .xlsx file to have it read": r".*\.(xlsx?|ods|numbers)",
    "an archive; unpack it": r".*\.(zip|tgz|bz2|xz|7z|tar)",
}


def list_files(paths: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Returns, for each file, any reason to skip it and its family, which is the name of its folder."""
    listed: dict[str, tuple[str, str]] = {}
    for given in paths:
        is_folder = os.path.isdir(given)
        family = (Path(given) if is_folder else Path(given).parent).resolve().name or "files"
        found = list(_in_folder(given)) if is_folder else [(given, "")]
        if all(reason for _, reason in found):
            others = "".join(f"; skipped {path} ({reason})" for path, reason in found[:10])
            raise InputError(f"{given}: no instance files in this folder{others}")
        listed |= {path: (reason, family) for path, reason in found if path not in listed or not is_folder}
    return listed


def _in_folder(folder: str) -> Iterator[tuple[str, str]]:
    """Yields each path, in natural order, with the reason to skip it if there is one."""
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for entry in sorted(entries, key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), each.name)):
        name = entry.name.lower().removesuffix(".gz")
        kind = next((kind for kind, pattern in NOT_INSTANCES.items() if re.fullmatch(pattern, name, re.I)), "")
        if not entry.is_dir():
            yield entry.path, kind or ("" if entry.is_file() else "not a plain file")
        elif kind == "hidden" or entry.is_symlink():
            yield entry.path, kind or "a link to a folder"
        elif Path(entry, STORE_NAME).exists():
            yield entry.path, "a results folder"
        else:
            yield from _in_folder(entry.path)
