"""The skill family's compiled kernels: one gradient, which both the sampler and the optimiser use."""

from hyperbayes.inference.skill.engine import SkillEngine

__all__ = ["SkillEngine"]
