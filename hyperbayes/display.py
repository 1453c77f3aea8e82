"""How the package's objects look in a notebook."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

_LEFT = 'style="text-align:left"'


def as_html(title: str, headline: str, facts: Iterable[tuple[str, str]]) -> str:
    """A bold title, a headline and a table of (heading, text) lines, all of which stay text.

    >>> "&lt;b&gt;" in as_html("Fit", "3 answers", [("label", "<b>")])
    True
    """
    rows = "".join(f"<tr><th {_LEFT}>{escape(k)}</th><td {_LEFT}>{escape(v)}</td></tr>" for k, v in facts)
    # The classes keep a notebook from typesetting labels that contain a $.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b>'
        f"{': ' if headline else ''}{escape(headline)}<table>{rows}</table></div>"
    )
