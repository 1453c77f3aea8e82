"""Samplers and EM for the models in which each worker has a confusion matrix."""

from hyperbayes.inference.confusion.dawid_skene import DawidSkeneEngine
from hyperbayes.inference.confusion.mace import MaceEngine
from hyperbayes.inference.confusion.pooled import PooledEngine

__all__ = ["DawidSkeneEngine", "MaceEngine", "PooledEngine"]
