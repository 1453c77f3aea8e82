"""How many workers should label each item? A simulation study, and a planner for your own crowd."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, so that a forecast never waits for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
