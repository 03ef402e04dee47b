"""Pythia 8 events for pp, and in-medium energy loss for PbPb."""
