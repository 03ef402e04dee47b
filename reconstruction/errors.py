"""The error that tells a user's mistake from a bug of ours."""


class InputError(ValueError):
    """A setting, an argument or a file is wrong. The message names the place and the cause.

    The command prints it as one line. Any other `ValueError` is a bug, and shows its traceback.
    """
