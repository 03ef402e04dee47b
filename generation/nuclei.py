"""The nuclei that can collide."""

from typing import Literal, NamedTuple

Symbol = Literal["Pb", "Au", "Xe", "O"]


class Nucleus(NamedTuple):
    """Lengths are in fm, and areas in fm².

    Attributes:
        radius: R of its Woods-Saxon density.
        skin: d of that density.
        cross_section: The inelastic one of two such nuclei, which turns a centrality into an impact parameter.
        sqrt_s: The energy of a nucleon pair at which they are usually collided, in GeV.
    """

    protons: int
    nucleons: int
    radius: float
    skin: float
    cross_section: float
    sqrt_s: float

    @property
    def pid(self) -> int:
        return 1_000_000_000 + 10_000 * self.protons + 10 * self.nucleons


# Lead has PYQUEN's density, and the usual class edges: 10% at 4.9 fm, 30% at 8.5 and 50% at 11.
NUCLEI: dict[str, Nucleus] = {
    "Pb": Nucleus(82, 208, 1.15 * 207 ** (1 / 3), 0.54, 755, 5020),
    "Au": Nucleus(79, 197, 6.38, 0.535, 680, 200),
    "Xe": Nucleus(54, 129, 5.36, 0.59, 570, 5440),
    "O": Nucleus(8, 16, 2.608, 0.513, 130, 5360),
}
_HIGHEST_AT_RHIC = 510


def usual_nucleus(sqrt_s: float) -> Symbol:
    return "Au" if sqrt_s <= _HIGHEST_AT_RHIC else "Xe" if sqrt_s == NUCLEI["Xe"].sqrt_s else "Pb"
