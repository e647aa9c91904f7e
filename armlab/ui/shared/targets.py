"""The targets that a Lab offers, and how its menus name them."""

from armlab.errors import ArgumentTypeError
from armlab.reports.units import format_bytes
from armlab.targets.board import known_boards
from armlab.targets.target import Target, targets


class TargetMenu:
    """This machine, each core and each board, and then each of the user's own that it has met.

    Those include every `Board` that this process has made. It connects to none.
    """

    def __init__(self) -> None:
        self._targets = {_title(each): each for each in targets().values()}

    def titles(self) -> list[str]:
        for board in known_boards():
            self.title(board)
        return list(self._targets)

    def title(self, target: Target) -> str:
        """Also adds it to the menu."""
        self._targets = self._targets | {(title := _title(target)): target}
        return title

    def find(self, target: str | Target) -> Target:
        """By its title or its name."""
        if isinstance(target, str):
            return self._targets.get(target) or Target(target)
        if not isinstance(target, Target):
            raise ArgumentTypeError(f"target is a name or an al.Target, not {target!r}")
        return target


def _title(target: Target) -> str:
    if target.is_remote:
        return target.name if "@" in target.name else f"{target.name} (ssh)"
    name, usual = "this machine" if target.is_host else target.name, Target(target.name)
    own = []
    if target.ram and target.ram != usual.ram:
        own.append(f"{format_bytes(target.ram)} RAM")
    if target.flash and target.flash != usual.flash:
        own.append(f"{format_bytes(target.flash)} flash")
    if target.clock and target.clock != usual.clock:
        own.append(f"{target.clock / 1e6:g} MHz")
    return f"{name} ({', '.join(own)})" if own else name
