"""From event batches to one row per jet."""

from .errors import InputError
from .events import EventBatch, Role, particle_lists
from .files import reconstruct_files
from .info import NtupleInfo
from .ntuple import Ntuple, read_info, read_ntuple
from .observables import Observable, standard_observables
from .pipeline import reconstruct
from .readers import read_events
from .settings import JetSettings, Process, SubtractionSettings

__all__ = [
    "EventBatch",
    "InputError",
    "JetSettings",
    "Ntuple",
    "NtupleInfo",
    "Observable",
    "Process",
    "Role",
    "SubtractionSettings",
    "particle_lists",
    "read_events",
    "read_info",
    "read_ntuple",
    "reconstruct",
    "reconstruct_files",
    "standard_observables",
]
