"""armlab's exceptions. Each is also the built-in exception that fits."""


class ArmlabError(Exception):
    """The base of every error that armlab raises."""


class ArgumentError(ArmlabError, ValueError):
    """A parameter, option or name has a value that is not allowed."""


class PixelRangeError(ArgumentError):
    """A model does not say what values it expects for black and white, so the caller must."""


class ExportError(ArgumentError, BufferError):
    """A tensor's bytes cannot be handed out without a copy."""


class ArgumentTypeError(ArmlabError, TypeError):
    """An argument is missing, unknown or the wrong kind of object."""


class ShapeError(ArmlabError, ValueError):
    """A tensor's shape or layout does not fit."""


class DTypeError(ArmlabError, TypeError, ValueError):
    """A tensor's element type does not fit."""


class GraphError(ArmlabError, ValueError):
    """A graph cannot run as it is wired: a cycle, a dangling port, an unknown operator."""


class FormatError(ArmlabError, ValueError):
    """A file is damaged, cut short or of another kind."""


class FileError(ArmlabError, OSError):
    """The operating system refused to read, write or map a file."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its folder does not exist."""


class StateError(ArmlabError, RuntimeError):
    """A call is not allowed at this point in the life of a tensor, pool or plan."""


class BackendError(ArmlabError, RuntimeError):
    """A back end is missing, or cannot run a step."""


class BoardError(BackendError):
    """A board cannot be reached or used, or the connection to it was lost."""


class PlanError(ArmlabError, ValueError):
    """A memory plan is unsound, or a step wrote outside its tensor."""


class AllocationError(ArmlabError, MemoryError):
    """Memory ran out, or a request is past a stated limit."""


class CancelledError(ArmlabError, RuntimeError):
    """A run was cancelled before it finished."""


class CallbackError(ArmlabError, RuntimeError):
    """A custom operator or a delegate failed. What it raised is this error's `__cause__`."""


class CompileError(ArmlabError, ValueError):
    """A custom operator's C or OpenCL C does not compile."""


class MismatchError(ArmlabError, AssertionError):
    """A custom operator's results differ from those of its reference."""


class MissingExtraError(ArmlabError, ImportError):
    """A feature needs a package that armlab installs only when asked."""
