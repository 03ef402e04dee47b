"""Calibrating the background subtraction of embedded samples, once each, before their shards are made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from jettopics.reconstruction.atomic import atomic_path
from jettopics.reconstruction.settings import Ambient
from jettopics.reconstruction.subtraction.calibration import calibrate

from ..output.progress import Progress
from .production import Order
from .recipe import Recipe, Shard
from .workers import Workers

# The seed before the sample's first, so that its jets are not calibrated on themselves.
CALIBRATION = Shard(index=-1, first_event=0, events=5_000)


def _ambient(recipe: Recipe) -> Ambient:
    return calibrate(recipe.events(CALIBRATION), recipe.process, recipe.selection).ambient


def calibrated(orders: Sequence[Order], workers: Workers, progress: Progress) -> list[Order]:
    """The orders, with `ambient` measured for each embedded one that does not state it."""
    paths = {
        order: order.folder / "ambient.json"
        for order in orders
        if order.recipe.embedding and order.recipe.selection.ambient == Ambient()
    }
    if missing := [order for order, path in paths.items() if not path.exists()]:
        bar = progress.bar("calibrating the subtraction", len(missing))
        jobs = [workers.executor.submit(_ambient, order.recipe) for order in missing]
        for order, job in zip(missing, jobs, strict=True):
            with atomic_path(paths[order]) as scratch:
                scratch.write_text(job.result().model_dump_json())
            bar.advance()

    def with_ambient(order: Order) -> Order:
        ambient = Ambient.model_validate_json(paths[order].read_text())
        selection = order.recipe.selection.model_copy(update={"ambient": ambient})
        return replace(order, recipe=order.recipe.model_copy(update={"selection": selection}))

    return [with_ambient(order) if order in paths else order for order in orders]
