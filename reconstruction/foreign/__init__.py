"""Other people's jet trees, read through a map from our columns to expressions in their branches."""

from .branch_map import BranchMap, JetColumns
from .inspecting import inspect_file
from .reading import read_foreign_jets

__all__ = ["BranchMap", "JetColumns", "inspect_file", "read_foreign_jets"]
