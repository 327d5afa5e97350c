"""The errors that users see as a message, without a traceback."""


class PlatformError(Exception):
    """A run or a check failed. The message says what failed, what state remains and what to do next."""

    exit_status = 1


class UsageError(PlatformError):
    """The call or the recipe is wrong."""

    exit_status = 2


class InputMissingError(UsageError):
    """A source's path leads to nothing that can be read."""
