"""The one decision on what a caller may see. Every query for a surface reads the `visible_*` views."""

from .admission import Admission, read_admission
from .filters import Filters
from .gate import Gate
from .policy import Activation

__all__ = ["Activation", "Admission", "Filters", "Gate", "read_admission"]
