"""The back ends that a Lab offers, and how its menus name them."""

from collections.abc import Sequence

from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError
from armlab.memory.devices import DEVICE_BACKENDS, choose_device
from armlab.runtime.backends import BACKENDS, find_backends
from armlab.runtime.extend.delegate import Delegate, installed_delegates
from armlab.targets.host import current_isa
from armlab.targets.target import Target
from armlab.ui.pipeline.placement import Offer


class BackendMenu:
    """It opens no driver until `find_devices`, so that other work never waits for one."""

    def __init__(self, delegates: Sequence[Delegate]) -> None:
        is_list = isinstance(delegates, list | tuple)
        if not is_list or not all(isinstance(each, Delegate) for each in delegates):
            raise ArgumentTypeError(
                f"delegates is a list of objects, such as [Npu()], not {delegates!r}"
            )
        find_backends([*delegates, "cpu"])  # refuses a name that is taken
        self._delegates = [*(each.name for each in delegates), *installed_delegates()]
        self._devices: dict[str, str] = {}
        self._missing: dict[str, str] = {}

    def find_devices(self) -> None:
        for backend in DEVICE_BACKENDS:
            try:
                self._devices[backend] = choose_device(backend).name
            except ArmlabError as error:
                self._missing[backend] = str(error)

    def check(self, backend: str) -> None:
        """Raises what to install, if the back end needs a device and has none."""
        if not isinstance(backend, str) or backend not in self.titles():
            raise ArgumentError(f"backend must be one of {list(self.titles())}, not {backend!r}")
        if backend in DEVICE_BACKENDS:
            choose_device(backend)

    def is_delegate(self, backend: str) -> bool:
        return backend in self._delegates

    def titles(self, target: Target | None = None) -> dict[str, str]:
        isa = target.isa if target else current_isa()
        details = dict.fromkeys(self._delegates, "delegate") | {"cpu": isa}
        details |= dict.fromkeys(self._missing, "no device") | self._devices
        names = [*BACKENDS, *self._delegates]
        return {name: f"{name} ({details[name]})" if name in details else name for name in names}

    def offers(self) -> list[Offer]:
        """Those that a single node can be moved to."""
        details = {"cpu": f"{current_isa()} kernels", "reference": "plain loops", **self._devices}
        return [
            Offer(name=name, detail=details.get(name, ""), missing=self._missing.get(name))
            for name in BACKENDS
        ]
