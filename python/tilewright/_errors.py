"""What goes wrong. Each exception's text is the whole diagnostic."""


class Error(Exception):
    """The base of every exception of this package."""


class CompileError(Error):
    """The compiler refused the model or an option."""


class InputError(Error, ValueError):
    """An argument is missing, or has the wrong shape, type or values."""


class BinaryError(Error):
    """A binary is damaged, foreign, or for another chip."""


class KernelError(Error):
    """A kernel does not compile, or broke a rule of the hardware."""


class DeviceError(Error):
    """A back end failed or is missing."""


class NotFiniteError(Error, FloatingPointError):
    """`check_finite` found a NaN or an infinity."""


class CompileWarning(UserWarning):
    """The compiler accepted the model, but warned."""
