"""A fit as one self-contained HTML page."""

from hyperbayes.reporting.page import report

__all__ = ["report"]
