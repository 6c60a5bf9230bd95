"""The one error that a user is expected to see."""


class InputError(ValueError):
    """A bad file, option or results folder. The message names the cause; the command exits 2."""
