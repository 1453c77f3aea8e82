"""What a fit returns."""

from hyperbayes.result.fit import FirstStage, Fit

__all__ = ["FirstStage", "Fit"]
