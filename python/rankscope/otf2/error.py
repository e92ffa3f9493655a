"""What reading and writing raise, beside the errors of rankscope itself."""

from .. import _native


class Error(_native.Error):
    @property
    def msg(self) -> str:
        return str(self)


class TraceReaderError(Error):
    """A trace cannot be read."""


class TraceWriterError(Error):
    """What was given cannot be written as a trace."""
