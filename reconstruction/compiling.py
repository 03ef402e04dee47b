"""Whether numba may keep compiled code on disk."""

from numba import njit


def _can_cache() -> bool:
    """numba raises if neither the package's folder nor the home is writable, as in many batch containers."""
    try:
        njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


CACHE = _can_cache()
