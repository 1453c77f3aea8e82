"""What a fit returns, and its file format."""

from hyperbayes.result.fit import FirstStage, Fit
from hyperbayes.result.saved.read import load

__all__ = ["FirstStage", "Fit", "load"]
