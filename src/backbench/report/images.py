"""Saves pictures and charts as SVG, PNG or PDF."""

from pathlib import Path

import vl_convert

from backbench.core.errors import InputError
from backbench.core.writing import require_replaceable, write_file


def check_picture_name(path: str | Path | None) -> None:
    """Raise InputError if a picture could not be saved under this name."""
    if not path:
        return
    if Path(path).suffix.lower() not in (".svg", ".png"):
        raise InputError(f"{path}: a picture's name must end in .svg or .png")
    require_replaceable([Path(path)])


def save_picture(svg: str, path: Path, results: Path | None = None) -> None:
    """`results` is the results folder that the picture belongs to, if any."""
    match path.suffix.lower():
        case ".png":
            write_file(path, vl_convert.svg_to_png(svg, scale=2), results)
        case ".pdf":
            write_file(path, vl_convert.svg_to_pdf(svg), results)
        case _:
            write_file(path, svg, results)


def save_chart(spec: dict[str, object], path: Path, results: Path) -> None:
    save_picture(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]), path, results)
