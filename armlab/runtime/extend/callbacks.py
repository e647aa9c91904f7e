"""Calls users' code: times each callback, names the node of one that raises, and frees once."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

from armlab._native import lib
from armlab.errors import CallbackError


class Callback(NamedTuple):
    """One call of a custom operator or a delegate, which `owner` names."""

    owner: str
    name: str  # such as "init", "invoke" or "copy_from_buffer_handle"
    subject: str  # the node, partition or tensor
    start_ns: int
    end_ns: int

    @property
    def seconds(self) -> float:
        return (self.end_ns - self.start_ns) * 1e-9


_OF_A_RUN = ("invoke", "copy_to_buffer_handle", "copy_from_buffer_handle", "reset")


class Callbacks:
    def __init__(self) -> None:
        self.turns: dict[str, AbstractContextManager[object]] = {}  # of owners that plans share
        self._lasting: list[Callback] = []
        self._last_run: list[Callback] = []
        self._deferred: dict[object, Callable[[], object]] = {}

    @property
    def log(self) -> tuple[Callback, ...]:
        return tuple(sorted([*self._lasting, *self._last_run], key=lambda call: call.start_ns))

    def begin_run(self) -> None:
        self._last_run = []

    def call(
        self,
        owner: str,
        name: str,
        subject: str,
        function: Callable[..., Any],
        *arguments: Any,
        named: bool = True,
    ) -> Any:
        """An error starts with the subject, unless it is not `named` since the caller adds it."""
        start = lib.al_now_ns()
        try:
            with self.turns.get(owner, nullcontext()):
                start = lib.al_now_ns()
                return function(*arguments)
        except Exception as error:
            message = f"{name} of {owner} {_what(error)}"
            raise CallbackError(f"{subject}: {message}" if named else message) from error
        finally:
            record = Callback(owner, name, subject, start, lib.al_now_ns())
            (self._last_run if name in _OF_A_RUN else self._lasting).append(record)

    def call_if_defined(
        self, owner: str, name: str, subject: str, target: object, *arguments: Any
    ) -> Any:
        """Calls the target's method `name`, if it has one."""
        method = getattr(target, name, None)
        return None if method is None else self.call(owner, name, subject, method, *arguments)

    def defer_free(self, key: object, owner: str, name: str, subject: str, *call: Any) -> None:
        """Records an optional call that frees something, for `free` to make later."""
        self._deferred[key] = lambda: self.call_if_defined(owner, name, subject, *call)

    def free(self, *keys: object) -> None:
        """Makes the calls deferred under these keys, then raises the first error, if any."""
        errors: list[BaseException] = []
        for key in keys:
            try:
                if free := self._deferred.pop(key, None):
                    free()
            except BaseException as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def free_all(self) -> None:
        """The newest first."""
        self.free(*reversed(self._deferred))

    @contextmanager
    def freeing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(CallbackError):  # it would hide the cause
                self.free_all()
            raise


def _what(error: Exception) -> str:
    """A view that shows only the message still says where to look."""
    said = traceback.format_exception_only(error)[0].strip()
    frames = traceback.extract_tb(error.__traceback__)[1:]
    return f"raised {said}" + (f" (line {frames[0].lineno}: {frames[0].line})" if frames else "")
