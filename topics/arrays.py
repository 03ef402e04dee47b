"""The array types of our records, which pydantic can write to JSON and read back."""

import base64
import io
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import scipy
from pydantic import PlainSerializer, PlainValidator


def _to_lists(array: np.ndarray) -> Any:
    # Strict JSON has no NaN.
    return np.where(np.isfinite(array), array.astype(object), np.array(None)).tolist()


Array = Annotated[
    np.ndarray, PlainValidator(lambda given: np.asarray(given, np.float64)), PlainSerializer(_to_lists)
]


def _packed(save: Callable[[io.BytesIO, Any], None], load: Callable[[io.BytesIO], Any]) -> tuple[Any, Any]:
    """A validator and a serializer that keep an array as the text of its NumPy file, never as a pickle."""

    def pack(array: Any) -> str:
        save(file := io.BytesIO(), array)
        return base64.b64encode(file.getvalue()).decode()

    def unpack(given: Any) -> Any:
        return load(io.BytesIO(base64.b64decode(given))) if isinstance(given, str) else given

    return PlainValidator(unpack), PlainSerializer(pack)


_DENSE = _packed(np.save, np.load)
_SPARSE = _packed(
    lambda file, matrix: scipy.sparse.save_npz(file, matrix, False), lambda file: scipy.sparse.load_npz(file)
)
# For what only programs read: exact, and far quicker than lists.
PackedArray = Annotated[np.ndarray, _DENSE[0], _DENSE[1]]
SparseMatrix = Annotated[Any, _SPARSE[0], _SPARSE[1]]
