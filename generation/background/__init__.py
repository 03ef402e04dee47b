"""Embedding events in a heavy-ion background: a thermal model, or events from a file."""

from jettopics.generation.background.embedding import embed, widen
from jettopics.generation.background.settings import BackgroundSettings

__all__ = ["BackgroundSettings", "embed", "widen"]
