"""Progress bars that are shown in a terminal or a notebook, and never in piped output."""

import sys
import warnings
from typing import Any

from tqdm import tqdm

# transformers imports tqdm.auto, which in a notebook asks for widgets. Plain text bars serve as well.
warnings.filterwarnings("ignore", "IProgress not found")


def show_progress(iterable: Any = None, description: str | None = None, total: int | None = None) -> Any:
    """Return a `tqdm` that appears after one second and is erased when it ends."""
    is_visible = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(iterable, description, total, leave=False, delay=1, disable=not is_visible)
