"""Calibrating the background subtraction of embedded samples, once each, before their shards are made."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from jettopics.reconstruction.atomic import atomic_path
from jettopics.reconstruction.fast_simulation import detected
from jettopics.reconstruction.settings import Ambient
from jettopics.reconstruction.subtraction.calibration import calibrate

from ..planning.recipe import Recipe
from ..runtime.progress import Progress
from ..runtime.workers import Workers
from .shards import Shard, shard_events

# The seed before the sample's first, so that its jets are not calibrated on themselves.
CALIBRATION = Shard(index=-1, first_event=0, events=5_000)


def _ambient(recipe: Recipe, shard: Shard) -> Ambient:
    batches, rng = shard_events(recipe, shard), np.random.default_rng(recipe.first_seed)
    if detector := recipe.detector:
        batches = (detected(batch, detector, recipe.centrality, rng) for batch in batches)
    return calibrate(batches, recipe.process, recipe.selection).ambient


def calibrated(recipes: Mapping[Path, Recipe], workers: Workers, progress: Progress) -> dict[Path, Recipe]:
    """The recipes of these folders of shards, with `ambient` measured for each embedded one that does not state it."""
    found = dict(recipes)
    wanted = [
        folder
        for folder, recipe in recipes.items()
        if recipe.embedding and recipe.selection.ambient == Ambient()
    ]
    if missing := [folder for folder in wanted if not (folder / "ambient.json").exists()]:
        jobs = [partial(_ambient, recipes[folder], CALIBRATION) for folder in missing]
        for folder, ambient in zip(
            missing, workers.run(jobs, progress.bar("calibrating the subtraction", len(jobs))), strict=True
        ):
            with atomic_path(folder / "ambient.json") as scratch:
                scratch.write_text(ambient.model_dump_json())
    for folder in wanted:
        ambient = Ambient.model_validate_json((folder / "ambient.json").read_text())
        selection = recipes[folder].selection.model_copy(update={"ambient": ambient})
        found[folder] = recipes[folder].model_copy(update={"selection": selection})
    return found
