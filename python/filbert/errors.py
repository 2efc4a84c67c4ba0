"""What Filbert raises and warns with."""

from collections.abc import Sequence


class InputError(ValueError):
    """The data or options are wrong. The message names the cause."""


class RowError(InputError):
    """The core's refusal of rows by position, with the parts from which to name them."""

    def __init__(
        self, message: str, argument: str = "", problem: str = "", rows: Sequence[int] = ()
    ) -> None:
        super().__init__(message)
        self.argument, self.problem, self.rows = argument, problem, rows


class FitError(RuntimeError):
    """The input is well formed, but no fit can be made from it."""


class FitWarning(UserWarning):
    """A fit was made but should not be trusted. Its `diagnostics` say why."""
