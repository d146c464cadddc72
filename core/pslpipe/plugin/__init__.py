"""How components are declared, found and configured.

`__init__.pyi` lists the names that plugins may use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
