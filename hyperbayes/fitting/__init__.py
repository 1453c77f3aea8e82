"""The one verb."""

from hyperbayes.fitting.verb import fit

__all__ = ["fit"]
