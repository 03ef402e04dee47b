"""The estimator of arXiv:2204.00641: skew-normals shared by both samples, sampled with emcee."""

from jettopics.topics.kappa.skew_normal.estimator import fit_skew_normals

__all__ = ["fit_skew_normals"]
