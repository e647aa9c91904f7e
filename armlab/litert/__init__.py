"""armlab as a delegate inside LiteRT. The other way round is the back end "litert"."""

from armlab.litert.interpreter_delegate import InterpreterDelegate, delegate

__all__ = ["InterpreterDelegate", "delegate"]
