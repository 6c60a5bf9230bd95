"""Draws simple shapes as SVG. The XML library does the escaping, so any label stays text."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

# From the palette of Okabe and Ito, which colour-blind readers can tell apart.
BLUE, GREEN, ORANGE, PINK, SKY, RED = "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#D55E00"
INK, GREY, PALE = "#222222", "#999999", "#E8E8E8"


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        size = {"width": f"{width:g}", "height": f"{height:g}", "viewBox": f"0 0 {width:g} {height:g}"}
        self._root = Element("svg", size | {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif"})
        self.box(0, 0, width, height, "white")

    def box(self, x: float, y: float, width: float, height: float, fill: str, stroke: str = "none") -> None:
        self._add("rect", x=x, y=y, width=width, height=height, fill=fill, stroke=stroke)

    def dot(self, x: float, y: float, radius: float, fill: str, stroke: str = "none") -> None:
        self._add("circle", cx=x, cy=y, r=radius, fill=fill, stroke=stroke)

    def line(self, points: Iterable[tuple[float, float]], stroke: str, width: float = 1, fill: str = "none") -> None:
        path = " ".join(f"{x:.2f},{y:.2f}" for x, y in points)
        self._add("polyline", points=path, stroke=stroke, stroke_width=width, stroke_linejoin="round", fill=fill)

    def text(self, x: float, y: float, words: str, size: float = 12, anchor: str = "middle", fill: str = INK) -> None:
        """Draw text, centred vertically on `y`."""
        element = self._add("text", x=x, y=y + 0.35 * size, font_size=size, text_anchor=anchor, fill=fill)
        element.text = "".join(letter if letter.isprintable() else "?" for letter in words)

    def svg(self) -> str:
        return tostring(self._root, encoding="unicode")

    def _add(self, tag: str, **attributes: str | float) -> Element:
        written = {k.replace("_", "-"): v if isinstance(v, str) else f"{v:.6g}" for k, v in attributes.items()}
        return SubElement(self._root, tag, written)
