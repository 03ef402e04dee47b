"""The array type of our records, which pydantic can write to JSON and read back."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator


def _to_lists(array: np.ndarray) -> Any:
    # Strict JSON has no NaN.
    return np.where(np.isfinite(array), array.astype(object), np.array(None)).tolist()


Array = Annotated[
    np.ndarray, PlainValidator(lambda given: np.asarray(given, np.float64)), PlainSerializer(_to_lists)
]
