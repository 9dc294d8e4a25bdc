"""Episodes, explanations, studies, and the reports that show them."""

import lazy_loader

# Three functions have the names of their folders. Python binds a folder's name when it is first
# imported, so that is done here, and the names are left free for the functions.
from . import compare, distil, explain

del compare, distil, explain

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
