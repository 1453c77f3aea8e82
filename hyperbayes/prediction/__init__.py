"""Labels for a new batch, from a fit."""

from hyperbayes.prediction.verb import Prediction, predict

__all__ = ["Prediction", "predict"]
