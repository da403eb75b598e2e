"""A replication of Alqahtani, Al-Twairesh and Alsanad (2023) on domain adaptation for Arabic sentiment."""

import os

import lazy_loader

from dasent._utils.paths import CACHE_DIRECTORY

__version__ = "0.5.0"

# Numba would otherwise keep its compiled code beside the source, in site-packages.
os.environ.setdefault("NUMBA_CACHE_DIR", str(CACHE_DIRECTORY / "numba"))

# The public names are those of __init__.pyi. Each is imported on first use, so the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
