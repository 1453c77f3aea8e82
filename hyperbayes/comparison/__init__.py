"""Which method should I use?"""

from hyperbayes.comparison.result import Comparison
from hyperbayes.comparison.verb import compare

__all__ = ["Comparison", "compare"]
