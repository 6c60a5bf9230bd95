"""Turns a file into text: unpacks gzip and Excel workbooks, and decodes the bytes."""

import csv
import gzip
import io
import re
import warnings
import zipfile
from pathlib import Path

from backbench.core.input_limits import MAX_FILE_MB, MAX_LINES, within

# A byte-order mark comes before these. Latin-1 fits any bytes, so the library never goes on to ask a detector.
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
# A workbook that a program wrote has these. They would read as empty cells.
UNSAVED_FORMULA = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')


def read_text(path: str) -> str:
    """Returns the file's text with Unix line ends. A workbook's sheet becomes CSV."""
    from bs4 import UnicodeDammit

    _check_size(Path(path).stat().st_size)
    with Path(path).open("rb") as file:
        is_gzip = file.peek(2).startswith(b"\x1f\x8b")
        data = (gzip.GzipFile(fileobj=file) if is_gzip else file).read((MAX_FILE_MB << 20) + 1)
    _check_size(len(data))
    if data.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in data:
        with warnings.catch_warnings(action="ignore"):  # they concern styles and other things that are not read
            data = _workbook_as_csv(io.BytesIO(data)).encode()
    decoded = UnicodeDammit(data, user_encodings=ENCODINGS)
    text = decoded.unicode_markup or ""
    if "\0" in text or decoded.original_encoding == "latin-1":
        cause = "not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
        raise ValueError(f"{cause}; save a spreadsheet as CSV or .xlsx, and unpack an archive other than gzip")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    within(text.count("\n"), MAX_LINES, "lines")
    return text


def _check_size(size: int) -> None:
    within((size + (1 << 20) - 1) >> 20, MAX_FILE_MB, "megabytes")


def _workbook_as_csv(file: io.BytesIO) -> str:
    """Returns the one sheet that has data. One with nothing but a column of words holds notes."""
    from openpyxl import load_workbook

    archive = zipfile.ZipFile(file)
    _check_size(sum(member.file_size for member in archive.infolist()))
    if any(UNSAVED_FORMULA.search(archive.read(name)) for name in archive.namelist() if "/worksheets/" in name):
        raise ValueError("a formula has no saved value; open the workbook in a spreadsheet, and save it")
    texts = {}
    for sheet in load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets:
        sheet.reset_dimensions()  # some programs state too small a range, which would hide rows
        text = io.StringIO()
        for number, row in enumerate(sheet.values, 1):
            # Excel keeps 15 digits. The empty last cell shows the delimiter even if there is one column.
            csv.writer(text).writerow([*(f"{x:.15g}" if isinstance(x, float) else x for x in row), ""])
            within(number, MAX_LINES, "lines")
            _check_size(text.tell())
            if len(row) - row.count(None) > 1 or any(isinstance(x, int | float) for x in row):
                texts[sheet.title] = text
    if len(texts) != 1:
        raise ValueError(f"expected data on one sheet, but found it on {', '.join(texts)[:100] or 'none'}")
    return texts.popitem()[1].getvalue()
