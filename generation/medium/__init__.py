"""Parton energy loss in the plasma of a PbPb collision.

The model is that of Lokhtin and Snigirev, Eur. Phys. J. C 45 (2006) 211, hep-ph/0506189, as their program
PYQUEN 1.5.4 realises it. Energies are in GeV; lengths and times are in fm.
"""
