"""Proves that cards work, in the sandbox that their cells get. A fault there fails any commit."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from checks.model.errors import RunnerError
from checks.model.phrases import cause_in, code
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.gpus import Card, device_mounts, make_uvm_device
from checks.sandbox.interpreter import INSIDE, Interpreter

PAYLOAD = Mount(Path(str(files("checks"))).resolve() / "payload", INSIDE / "payload")
_SECONDS = 300
_BUSY = "a card is busy or full. End the other programs that use it, which `nvidia-smi` lists"
_GONE = "a card is gone. See `nvidia-smi` and the kernel's log, and reset the card or reboot"
_MISMATCH = "the driver's library does not match its kernel module. Reboot"
_TOO_OLD = "the driver is too old for the kernels that MXNet compiles. Install 520 or newer"
# By the driver's status.
_CAUSES = {
    2: _BUSY,
    46: _BUSY,
    100: _GONE,
    101: _GONE,
    803: _MISMATCH,
    804: _MISMATCH,
    999: "`/dev/nvidia-uvm` is missing, or a card is gone. Run `nvidia-modprobe -u -c=0` as root",
}
_OTHERWISE = "Check NVIDIA's driver with `kvbot doctor --queue gpu`"


class CardError(RunnerError):
    """A fault of this machine's cards or of their driver."""


@dataclass(frozen=True)
class CardProof:
    """A trial of some cards. With `uses_mxnet`, the runtime's MXNet pushes and computes too."""

    interpreter: Interpreter
    cards: Sequence[Card]
    uses_mxnet: bool = False

    def run(self) -> None:
        make_uvm_device()
        for through in ("driver", "mxnet")[: 1 + self.uses_mxnet]:
            if cause := why_unusable(self.interpreter, self.cards, through):
                raise CardError(f"The runner's GPUs do not work: {cause}.")


def why_unusable(interpreter: Interpreter, cards: Sequence[Card], through: str = "mxnet") -> str:
    """Empty if all is well. With no cards, MXNet is tried on the CPU."""
    start = interpreter.sandbox.path(PAYLOAD) / "start.py"
    finished = interpreter.python(
        [str(start), "cards", through, str(len(cards))],
        [PAYLOAD, *device_mounts(cards)],
        _SECONDS,
        environment={"CUDA_VISIBLE_DEVICES": ",".join(card.uuid for card in cards)},
    )
    output, cure = finished.output.decode(errors="replace"), f". {_OTHERWISE}" if cards else ""
    answers = [line for line in output.splitlines() if line.startswith(('{"', "{}"))]
    if finished.status != 0 or not answers:
        return f"the trial ended with {code(cause_in(output) or 'no answer', 300)}{cure}"
    said = json.loads(answers[-1])
    if "status" in said:
        failed = f"{code(said['call'])} gave error {said['status']}"
        return (
            f"{failed}, so {_CAUSES[said['status']]}"
            if said["status"] in _CAUSES
            else failed + cure
        )
    if "PTX" in said.get("error", ""):
        cure = f", so {_TOO_OLD}"
    return f"{code(cause_in(said['error']), 300)}{cure}" if said else ""
