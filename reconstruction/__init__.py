"""From event batches to one row per jet."""

from .events import EventBatch, Role, particle_lists
from .info import NtupleInfo
from .ntuple import Ntuple, read_info, read_ntuple
from .observables import Observable, standard_observables
from .pipeline import reconstruct
from .settings import JetSettings, Process

__all__ = [
    "EventBatch",
    "JetSettings",
    "Ntuple",
    "NtupleInfo",
    "Observable",
    "Process",
    "Role",
    "particle_lists",
    "read_info",
    "read_ntuple",
    "reconstruct",
    "standard_observables",
]
