"""Finds the machine's NVIDIA cards, and the devices that a sandbox needs to use them."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from checks._released import state as released
from checks.change.library import Library, configured_library
from checks.config import Config
from checks.model import MAX_GPUS
from checks.phrases import code
from checks.sandbox.bubblewrap import Mount

_QUERY = ("--query-gpu=index,uuid,compute_cap,name", "--format=csv,noheader")
_ROW = re.compile(r"^(\d+), (GPU-[\w-]+), (\d+)\.(\d+), (.+)$", re.MULTILINE)
_SHARED_DEVICES = ("nvidiactl", "nvidia-uvm", "nvidia-uvm-tools")
# The driver and NCCL read the bus topology here.
_TOPOLOGY = ("/sys/bus/pci", "/sys/devices", "/sys/module/nvidia", "/sys/module/nvidia_uvm")


@dataclass(frozen=True)
class Card:
    """One NVIDIA GPU, as `nvidia-smi` lists it."""

    index: int
    uuid: str
    capability: tuple[int, int]
    name: str


@dataclass(frozen=True)
class Cards:
    """The cards that cells can use.

    Where there is none, `shortage` says why to a pull request's author, and `cause` to this
    machine's operator. Without `nvidia-smi` the cause is empty.
    """

    usable: tuple[Card, ...] = ()
    shortage: str = "no GPU runner"
    cause: str | None = None

    def __post_init__(self) -> None:
        cause = self.shortage.removeprefix(released.NO_GPU_RUNNER).removeprefix(": ")
        released.fill(self, cause=cause)


def _no_cards(cause: str) -> Cards:
    return Cards(shortage=f"{Cards.shortage}: {cause}", cause=cause)


def visible_cards() -> Cards:
    """Whether or not MXNet's wheel has code for them."""
    if not (program := shutil.which("nvidia-smi")):
        return Cards(cause="")
    try:
        answer = subprocess.run(
            [program, *_QUERY], capture_output=True, text=True, errors="replace", timeout=30
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return _no_cards(f"`nvidia-smi` failed with {code(str(error))}")
    found = [
        Card(int(index), uuid, (int(major), int(minor)), name)
        for index, uuid, major, minor, name in _ROW.findall(answer.stdout)
    ]
    if not found:
        said = (answer.stdout + answer.stderr).strip().partition("\n")[0] or "nothing"
        return _no_cards(f"`nvidia-smi` says {code(said)}")
    if not (visible := list(_visible(found))):
        return _no_cards("`CUDA_VISIBLE_DEVICES` hides every card")
    return Cards(tuple(visible))


def find_cards(config: Config, library: Library | None = None) -> Cards:
    return supported_cards(visible_cards(), config, library)


def supported_cards(visible: Cards, config: Config, library: Library | None = None) -> Cards:
    """For the library of a change, or else for the one that the configuration asks for."""
    if not visible.usable:
        return visible
    library = library or configured_library(config)
    if usable := [card for card in visible.usable if library.supports(card.capability)]:
        return Cards(tuple(usable[:MAX_GPUS]))
    card, majors = visible.usable[0], library.wheel.card_majors
    cause = (
        f"MXNet's CUDA wheel has no code for the runner's {code(card.name)} (compute capability "
        f"{card.capability[0]}.{card.capability[1]}); use a card of {majors[0]}.0 to "
        f"{majors[-1]}.9, or set `build.command`"
    )
    return Cards(shortage=cause, cause=cause)


def _visible(cards: Sequence[Card]) -> Iterator[Card]:
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        yield from cards
        return
    for name in dict.fromkeys(part.strip() for part in chosen.split(",")):
        is_uuid = name.startswith("GPU-")
        named = [c for c in cards if name == str(c.index) or (is_uuid and c.uuid.startswith(name))]
        # As CUDA does, stop at the first entry that names no card.
        if len(named) != 1:
            return
        yield named[0]


def device_mounts(cards: Sequence[Card], root: Path = Path("/")) -> list[Mount]:
    """`root` is where the machine's /dev, /proc and /sys are."""
    if not cards:
        return []
    minors = _minor_numbers(root)
    if all(card.uuid in minors for card in cards):
        own = [f"nvidia{minors[card.uuid]}" for card in cards]
    else:
        # Some containers hide the numbers. CUDA_VISIBLE_DEVICES alone keeps cells apart there.
        own = sorted(path.name for path in root.glob("dev/nvidia[0-9]*"))
    devices = [
        Mount(root / "dev" / name, Path("/dev", name), is_device=True)
        for name in (*_SHARED_DEVICES, *own)
    ]
    topology = [Mount(root / folder[1:], Path(folder)) for folder in _TOPOLOGY]
    return [mount for mount in (*devices, *topology) if mount.host.exists()]


def _minor_numbers(root: Path) -> dict[str, str]:
    minors = {}
    for path in root.glob("proc/driver/nvidia/gpus/*/information"):
        with suppress(OSError, KeyError):
            facts = dict(re.findall(r"^([\w ]+):\s*(\S+)", path.read_text(), re.MULTILINE))
            minors[facts["GPU UUID"]] = facts["Device Minor"]
    return minors
