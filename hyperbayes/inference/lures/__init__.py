"""The sampler for `Crowd` and `Expertise`, in which each question has lures."""

from hyperbayes.inference.lures.engine import LureEngine

__all__ = ["LureEngine"]
