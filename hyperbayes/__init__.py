"""Bayesian aggregation of crowd answers: true labels, worker ability and question difficulty."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, so that a fit never waits for PyMC or matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
