"""Plotly figures as plain data, which `static/charts.js` draws."""

import html
from typing import Any

Figure = dict[str, Any]

SERIES_COLOURS = 8
SHARE_AXIS = {"tickformat": ".0%", "range": [0, 1.02]}
DIAGONAL = {
    "type": "line",
    "x0": 0,
    "y0": 0,
    "x1": 1,
    "y1": 1,
    "line": {"color": "var(--muted)", "width": 1, "dash": "dash"},
}


def figure(traces: list[dict[str, Any]], *, empty: str = "Nothing to draw yet.", **layout: Any) -> Figure:
    return {"data": traces, "layout": layout, "empty": empty}


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **options}


def colour(series: int) -> str:
    return f"var(--series-{series % SERIES_COLOURS})"


def label(text: str) -> str:
    """Users' text for a chart. Plotly would read tags in it as markup, and %{...} as a placeholder."""
    return html.escape(text, quote=False).replace("%{", "%&#123;")
