"""What Filbert raises and warns with."""


class InputError(ValueError):
    """The data or options are wrong. The message names the cause."""


class FitError(RuntimeError):
    """The input is well formed, but no fit can be made from it."""


class FitWarning(UserWarning):
    """A fit was made but should not be trusted. Its `diagnostics` say why."""
