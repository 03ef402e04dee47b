"""Finding jets in a heavy-ion background and subtracting it, from the particles' momenta and kinds alone."""

from .constituents import subtract_constituents
from .fakes import least_own_pt, reject_fakes
from .jets import SubtractedJets, find_jets

__all__ = ["SubtractedJets", "find_jets", "least_own_pt", "reject_fakes", "subtract_constituents"]
