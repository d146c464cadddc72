"""Suggests the routine that a log of actions repeats, by a learned ranking of candidate cycles."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
