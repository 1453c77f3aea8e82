"""Samplers and EM for the models in which each worker has a confusion matrix."""

from hyperbayes.inference.confusion.dawid_skene import DawidSkeneEngine

__all__ = ["DawidSkeneEngine"]
