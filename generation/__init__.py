"""Pythia 8 events for pp, and in-medium energy loss for PbPb."""

from jettopics.generation.early_stopping import EarlyStopping
from jettopics.generation.events import generate_events
from jettopics.generation.hepmc import join_hepmc, write_hepmc
from jettopics.generation.pythia import MAX_SEED, check_generator
from jettopics.generation.settings import Acceptance, GeneratorSettings, MediumSettings, Process

__all__ = [
    "MAX_SEED",
    "Acceptance",
    "EarlyStopping",
    "GeneratorSettings",
    "MediumSettings",
    "Process",
    "check_generator",
    "generate_events",
    "join_hepmc",
    "write_hepmc",
]
