"""Explore data in Jupyter before fitting a linear model.

Each public name loads on first use, so importing funcform costs next to nothing.
"""

import lazy_loader

# The names and their modules are listed once, in __init__.pyi, where editors also find them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
