"""Saves pictures and charts as SVG or PNG."""

from pathlib import Path

import vl_convert

from backbench.core.errors import InputError
from backbench.core.writing import replace_file


def check_picture_name(path: str | Path | None) -> None:
    if path and Path(path).suffix.lower() not in (".svg", ".png"):
        raise InputError(f"{path}: a picture's name must end in .svg or .png")


def save_picture(svg: str, path: Path) -> None:
    replace_file(path, vl_convert.svg_to_png(svg, scale=2) if path.suffix.lower() == ".png" else svg.encode())


def save_chart(spec: dict[str, object], path: Path) -> None:
    save_picture(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]), path)
