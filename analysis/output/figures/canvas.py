"""A figure that keeps its style, and needs neither pyplot nor a display."""

from __future__ import annotations

import io
from typing import Any

from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from .styles import styled


class StyledFigure(Figure):
    """Matplotlib reads some settings only as it draws, so they are put in force again for that."""

    style: str | None = None

    def draw(self, renderer: RendererBase) -> None:
        with styled(self.style):
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with styled(self.style):
            super().savefig(*args, **kwargs)

    def fix_layout(self) -> None:
        """Lay the figure out for good. Otherwise each file would take two layouts and two drawings."""
        with styled(self.style):
            if engine := self.get_layout_engine():
                engine.execute(self)
            self.set_layout_engine(None)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi="figure")
        return picture.getvalue()
