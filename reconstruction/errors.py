"""The error that tells a user's mistake from a bug of ours."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A setting, an argument or a file is wrong. The message names the place and the cause.

    The command prints it as one line. Any other `ValueError` is a bug, and shows its traceback.
    """


@contextmanager
def located(place: object) -> Iterator[None]:
    """Begin the message of a mistake within the block with its place, unless it does so already."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {str(error).removeprefix(f'{place}: ')}") from error
