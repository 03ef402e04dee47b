"""One event with its background estimated: its hard jets with their ghosts, and cones anywhere in it."""

from __future__ import annotations

import math

import numpy as np

from .. import kinematics
from ..settings import SubtractionSettings
from .antikt import hard_jets
from .density import DensityFit, away_from_jets, cone_spread
from .grid import COLUMNS, GHOSTS_PER_CELL, HEIGHT, REACH, ROWS, WIDTH, cell_of, disc_sums, ghosts_in, near
from .momenta import four_momenta, rapidity_and_mass_term

DENSITIES = ("pt", "mass_term", "count", "charged")
"""What is subtracted: pT, mT − pT, particles, and charged particles above the threshold."""

_ROW_RAPIDITY = (np.arange(ROWS) + 0.5) * HEIGHT - REACH
_COLUMN_AZIMUTH = (np.arange(COLUMNS) + 0.5) * WIDTH - math.pi
# A cone of cells is not quite a jet, so it may hold less: by this share of the jet, and this many σ.
_SHAPE_MARGIN, _SPREAD_MARGIN = 0.05, 1.0


class MappedEvent:
    """The particles of one event on the grid, and the background that was fitted to them."""

    def __init__(
        self,
        p: dict[str, np.ndarray],
        visible: np.ndarray,
        charged: np.ndarray,
        radius: float,
        settings: SubtractionSettings,
        fit: DensityFit,
    ) -> None:
        """`p` has px, py, pz and e. Only `visible` particles count; `charged` ones are above the threshold."""
        self._radius = radius
        pt, phi = kinematics.pt(p), kinematics.phi(p)
        y, mass_term = rapidity_and_mass_term(p, pt)
        self._counted = counted = visible & (np.abs(y) < REACH) & (pt > 0)
        self._pt, self._mass_term, self._y, self._phi = pt, mass_term, y, phi
        # The others go to a cell past the end of the maps.
        self._cells = np.where(counted, cell_of(y, phi), ROWS * COLUMNS)
        maps = np.empty((len(DENSITIES), ROWS, COLUMNS))
        for content, values in zip(maps, (pt, mass_term, None, charged), strict=True):
            content.flat = np.bincount(self._cells, values, ROWS * COLUMNS + 1)[:-1]
        self._level, self._factor = fit(maps, away_from_jets(maps[0], radius, settings.seed_pt))
        self._excess = maps[0] - np.outer(self._level[0], self._factor[0])

    def jets(self, pt_min: float) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """The `row` and `jet` of the particles, and the ghosts, of all jets that may keep `pt_min`."""
        cells_per_cone = math.pi * self._radius**2 / (HEIGHT * WIDTH)
        pt, _, count, _ = cells_per_cone * self._level[:, self._level[2].argmax()]
        threshold = (1 - _SHAPE_MARGIN) * pt_min - _SPREAD_MARGIN * float(cone_spread(pt, count))
        hot = disc_sums(self._excess, self._radius) >= threshold
        if not hot.any():
            return {}, {}
        # A jet, and the cores of the jets that can take particles from it.
        region = near(hot, 2 * self._radius).ravel()
        rows = np.flatnonzero(np.append(region, False)[self._cells])
        ghosts = self._ghosts(np.flatnonzero(region))
        pt, y, phi = self._pt[rows], self._y[rows], self._phi[rows]
        jet = hard_jets(
            np.column_stack(list(four_momenta(pt, self._mass_term[rows], y, phi).values())),
            np.concatenate([y, ghosts["y"]]),
            np.concatenate([phi, ghosts["phi"]]),
            np.concatenate([self._cells[rows], ghosts.pop("cell")]),
            np.concatenate([pt, -ghosts["pt"]]),
            self._excess.copy(),
            self._radius,
            threshold,
        )
        return _by_jet({"row": rows}, jet[: len(rows)]), _by_jet(ghosts, jet[len(rows) :])

    def cone(self, y: float, phi: float, radius: float) -> float:
        """The scalar pT sum within `radius` of a direction, less ρ × area."""
        inside = self._counted & (kinematics.delta_r(self._y, self._phi, y, phi) < radius)
        touched = kinematics.delta_r(_ROW_RAPIDITY[:, None], _COLUMN_AZIMUTH, y, phi) < radius + HEIGHT
        ghosts = self._ghosts(np.flatnonzero(touched))
        # Ghosts on the rim count in part, so that their lattice adds no noise.
        depth = (radius - kinematics.delta_r(ghosts["y"], ghosts["phi"], y, phi)) / (HEIGHT / 2)
        return float(self._pt[inside].sum() - ghosts["pt"] @ np.clip(depth + 0.5, 0, 1))

    def _ghosts(self, cells: np.ndarray) -> dict[str, np.ndarray]:
        """The ghosts of these cells, each with its share of the background."""
        y, phi = ghosts_in(cells)
        shares = self._level[:, cells // COLUMNS] * self._factor[:, cells % COLUMNS] / GHOSTS_PER_CELL
        per_cell = {"cell": cells, **dict(zip(DENSITIES, shares, strict=True))}
        return {"y": y, "phi": phi, **{name: x.repeat(GHOSTS_PER_CELL) for name, x in per_cell.items()}}


def _by_jet(columns: dict[str, np.ndarray], jet: np.ndarray) -> dict[str, np.ndarray]:
    members = np.flatnonzero(jet >= 0)
    members = members[np.argsort(jet[members], kind="stable")]
    return {name: column[members] for name, column in (columns | {"jet": jet}).items()}
