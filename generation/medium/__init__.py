"""Parton energy loss in the plasma of a heavy-ion collision. Energies are in GeV; lengths and times are in fm.

The geometry and the plasma are shared. Each model is a subpackage that implements `model.Model`.
"""
