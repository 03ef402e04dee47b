"""A classifier that learns to tell sample A from sample B, so that its score can separate their topics."""

from .jets import Jets
from .scoring import classify

__all__ = ["Jets", "classify"]
