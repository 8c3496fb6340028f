"""Gives a cell what it needs of CUDA: the CUDA wheel, and proven cards or the simulator."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from checks.config.library import Supplier
from checks.launch.launcher import CellLauncher
from checks.model.cells import Cell
from checks.model.errors import RunnerError
from checks.mxnet.facts import LIBRARY_NAME
from checks.mxnet.versions import Flavour
from checks.runtimes.elf import needed_libraries
from checks.runtimes.install import ensure_runtime
from checks.runtimes.simulator import ensure_simulator
from checks.sandbox.card_proof import CardProof
from checks.sandbox.gpus import Card
from checks.sandbox.interpreter import Interpreter


class CudaRuntime:
    """The runtime of MXNet's CUDA wheel.

    It takes gigabytes, so it is installed only when a cell needs it. A failure is remembered.
    """

    def __init__(self, launcher: CellLauncher) -> None:
        self._launcher = launcher
        self._lock = threading.Lock()
        self._found: dict[tuple[str, ...], Interpreter | RunnerError] = {}
        self._proven: set[Card] = set()

    @property
    def was_used(self) -> bool:
        return any(isinstance(found, Interpreter) for found in self._found.values())

    def equip(self, launcher: CellLauncher, cell: Cell, cards: Sequence[Card]) -> CellLauncher:
        scope, is_wheel = launcher.scope, launcher.scope.library.supplier is Supplier.WHEEL
        if cell.topology:
            simulator = ensure_simulator(launcher.host.cache)
            return replace(
                launcher, interpreter=self.interpreter(str(simulator)), simulator=simulator
            )
        if cards and (is_wheel or _links_to_cuda(launcher)):
            launcher = replace(launcher, card_proof=CardProof(launcher.interpreter, cards))
            self._prove(launcher, cards, is_wheel)
        # On the CUDA wheel, GPU code paths run on CPU arrays crash or sum wrongly.
        on_cuda = cards or (scope.config.runtime.cpu_cells == "cuda" and not cell.emulated)
        interpreter = self.interpreter() if on_cuda and is_wheel else launcher.interpreter
        return replace(launcher, interpreter=interpreter, cards=cards)

    def interpreter(self, *first_libraries: str) -> Interpreter:
        host, cpu = self._launcher.host, self._launcher.interpreter
        settings = replace(cpu.settings, libraries=(*first_libraries, *cpu.settings.libraries))
        with self._lock:
            if first_libraries not in self._found:
                try:
                    version = cpu.runtime.version
                    runtime = ensure_runtime(
                        host.cache, version, host.progress, Flavour.CUDA, settings
                    )
                    self._found[first_libraries] = replace(cpu, runtime=runtime, settings=settings)
                except RunnerError as error:
                    self._found[first_libraries] = error
        if isinstance(found := self._found[first_libraries], RunnerError):
            raise RunnerError(str(found))
        return found

    def _prove(self, launcher: CellLauncher, cards: Sequence[Card], is_wheel: bool) -> None:
        """The driver comes first, so that no wheel is installed for cards that do not work."""
        if not self._proven.issuperset(cards):
            launcher.prove_cards()
            if is_wheel:
                proof = CardProof(self.interpreter(), cards, uses_mxnet=True)
                replace(launcher, card_proof=proof).prove_cards()
            self._proven.update(cards)


def _links_to_cuda(launcher: CellLauncher) -> bool:
    runtime = launcher.interpreter.runtime
    built = [folder / LIBRARY_NAME for folder in launcher.builds.values()]
    libraries = built or [runtime.root / runtime.library]
    return any(name.startswith("libcud") for path in libraries for name in needed_libraries(path))
