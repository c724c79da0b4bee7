"""Which model is really better, by how much, and why?"""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi are loaded on first use, so that `careo --help` and reading a stored run never wait for
# scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
