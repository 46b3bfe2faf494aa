"""Animations that show how k-means works. Start reading at `algorithm.py`."""

import lazy_loader

__version__ = "0.5.0"

# The public names are listed in __init__.pyi, and each is imported lazily on first access.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
