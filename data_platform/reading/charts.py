"""Draws a histogram as SVG, in colours that read on a light page and on a dark one."""

from collections.abc import Sequence
from html import escape

import numpy as np

from data_platform.reading.overview import Histogram

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 560, 190, 48, 540, 28, 164
_KEPT, _DROPPED, _INK = "#4f8fd9", "#e8833a", "#858b98"


def _label(x: float, y: float, text: str, anchor: str = "middle", colour: str = _INK) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2f}".rstrip("0").rstrip(".")


def histogram_svg(histogram: Histogram, bounds: Sequence[float] = ()) -> str:
    """Dropped records are stacked on kept ones. Each of `bounds` is a dashed line."""
    xs = np.linspace(_LEFT, _RIGHT, len(histogram.edges))
    tallest = int(np.add(histogram.kept, histogram.dropped).max())
    shapes = [
        _label(_LEFT, 16, histogram.signal, "start"),
        _label(_RIGHT - 80, 16, "■ kept", "end", _KEPT),
        _label(_RIGHT, 16, "■ dropped", "end", _DROPPED),
        _label(_LEFT - 6, _TOP + 10, f"{tallest:,}", "end"),
        f'<path d="M{_LEFT} {_BOTTOM}H{_RIGHT}" stroke="{_INK}"/>',
    ]
    for x, *counts in zip(xs, histogram.kept, histogram.dropped, strict=False):
        top = float(_BOTTOM)
        for count, colour in zip(counts, (_KEPT, _DROPPED), strict=True):
            if count:
                top -= (height := max(count / tallest * (_BOTTOM - _TOP), 1))
                size = f'width="{xs[1] - xs[0] - 1:.1f}" height="{height:.1f}"'
                shapes.append(f'<rect x="{x:.1f}" y="{top:.1f}" {size} fill="{colour}"/>')
    shapes += [_label(x, _BOTTOM + 16, _number(edge)) for x, edge in zip(xs[::6], histogram.edges[::6], strict=True)]
    for x in np.interp(bounds, histogram.edges, xs):
        shapes.append(f'<path d="M{x:.1f} {_TOP}V{_BOTTOM}" stroke="{_INK}" stroke-width="2" stroke-dasharray="4 3"/>')
    frame = (
        f'width="{_WIDTH}" height="{_HEIGHT}" viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" font-size="12"'
    )
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{"".join(shapes)}</svg>'
