"""One event with its background estimated: its hard jets with their ghosts, and cones anywhere in it."""

import math

import numpy as np

from .. import kinematics
from ..settings import JetSettings, SubtractionSettings
from .antikt import hard_jets
from .density import away_from_jets, cone_spread, fit_background
from .grid import (
    CELL_AREA,
    COLUMNS,
    GHOSTS_PER_CELL,
    HEIGHT,
    REACH,
    ROWS,
    cell_of,
    cells_around,
    disc_sums,
    ghosts_in,
    near,
)
from .momenta import four_momenta, rapidity_and_mass_term

DENSITIES = ("pt", "mass_term", "count", "charged")
"""What is subtracted: pT, mT − pT, particles, and charged particles above the threshold."""

# A cone of cells is not quite a jet, so it may hold less: by this share of the jet, and this many σ.
_SHAPE_MARGIN, _SPREAD_MARGIN = 0.05, 1.0


class MappedEvent:
    """The particles of one event on the grid, and the background that was fitted to them.

    Args:
        p: The particles' px, py, pz and e, and whether each is `charged` and above the threshold.
        visible: Which of them count.
        used: The cells to fit; by default those away from the jets.
    """

    def __init__(
        self,
        p: dict[str, np.ndarray],
        visible: np.ndarray,
        settings: JetSettings,
        subtraction: SubtractionSettings,
        used: np.ndarray | None = None,
    ) -> None:
        self._radius = settings.radius
        pt, phi = kinematics.pt(p), kinematics.phi(p)
        y, mass_term = rapidity_and_mass_term(p, pt)
        self._counted = visible & (np.abs(y) < REACH) & (pt > 0)
        self._pt, self._mass_term, self._y, self._phi = pt, mass_term, y, phi
        # The others go to a cell past the end of the maps.
        self._cells = np.where(self._counted, cell_of(y, phi), ROWS * COLUMNS)
        sums = [
            np.bincount(self._cells, x, ROWS * COLUMNS + 1)[:-1] for x in (pt, mass_term, None, p["charged"])
        ]
        maps = np.reshape(sums, (len(DENSITIES), ROWS, COLUMNS))
        self.used = away_from_jets(maps[0], settings.radius, subtraction.seed_pt) if used is None else used
        background = fit_background(maps, self.used, subtraction.harmonics).reshape(len(DENSITIES), -1)
        ambient = np.array([[getattr(settings.ambient, name) * CELL_AREA] for name in DENSITIES])
        self._background = np.maximum(background - ambient, 0) if ambient.any() else background
        self._excess = maps[0] - self._background[0].reshape(ROWS, COLUMNS)

    def jets(self, pt_min: float) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """The `row` and `jet` of the particles, and the ghosts, of all jets that may keep `pt_min`."""
        densest = self._background[:, self._background[0].argmax()]
        pt, _, count, _ = densest * math.pi * self._radius**2 / CELL_AREA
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
        ghosts = self._ghosts(cells_around(y, phi, radius + HEIGHT))
        # Ghosts on the rim count in part, so that their lattice adds no noise.
        depth = (radius - kinematics.delta_r(ghosts["y"], ghosts["phi"], y, phi)) / (HEIGHT / 2)
        return float(self._pt[inside].sum() - ghosts["pt"] @ np.clip(depth + 0.5, 0, 1))

    def densities(self, y: float, phi: float) -> np.ndarray:
        """The background's DENSITIES per unit area, under a jet in this direction."""
        return self._background[:, cells_around(y, phi, max(self._radius, HEIGHT))].mean(axis=1) / CELL_AREA

    def _ghosts(self, cells: np.ndarray) -> dict[str, np.ndarray]:
        """The ghosts of these cells, each with its share of the background."""
        y, phi = ghosts_in(cells)
        shares = self._background[:, cells] / GHOSTS_PER_CELL
        per_cell = {"cell": cells, **dict(zip(DENSITIES, shares, strict=True))}
        return {"y": y, "phi": phi, **{name: x.repeat(GHOSTS_PER_CELL) for name, x in per_cell.items()}}


def _by_jet(columns: dict[str, np.ndarray], jet: np.ndarray) -> dict[str, np.ndarray]:
    members = np.flatnonzero(jet >= 0)
    members = members[np.argsort(jet[members], kind="stable")]
    return {name: column[members] for name, column in (columns | {"jet": jet}).items()}
