"""The estimator of arXiv:2204.00641: skew-normals shared by both samples, sampled with emcee."""

from jettopics.topics.kappa.skew_normal.estimator import read_skew_normal

__all__ = ["read_skew_normal"]
