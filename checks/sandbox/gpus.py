"""Finds the machine's NVIDIA cards, and the devices that a sandbox needs to use them."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from checks.config import Config
from checks.config.library import Library, configured_library
from checks.model.cells import MAX_GPUS
from checks.model.phrases import code
from checks.sandbox.bubblewrap import Mount

# Driver 470 refuses the first.
_QUERIES = ("--query-gpu=index,uuid,compute_cap,name", "--query-gpu=index,uuid,name")
_ROW = re.compile(r"^(\d+), (GPU-[\w-]+), (?:(\d+)\.(\d+), )?(.+)$", re.MULTILINE)
_SPLIT_BY_MIG = re.compile(r"\(UUID: (GPU-[\w-]+)\)\s+MIG ")
_MIG = "MIG is not supported. Give the runner whole cards"
_SHARED_DEVICES = ("nvidiactl", "nvidia-uvm", "nvidia-uvm-tools")
# The driver and NCCL read the bus topology here.
_TOPOLOGY = (
    *("/sys/bus/pci", "/sys/class/pci_bus", "/sys/devices"),
    *("/sys/module/nvidia", "/sys/module/nvidia_uvm"),
)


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
    cause: str = ""


def _no_cards(cause: str) -> Cards:
    return Cards(shortage=f"{Cards.shortage}: {cause}", cause=cause)


def visible_cards(root: Path = Path("/")) -> Cards:
    """Whether or not MXNet's wheel has code for them. `root` is where the machine's /dev is."""
    if not (program := shutil.which("nvidia-smi")):
        return Cards()
    if (root / "dev/dxg").exists():
        return _no_cards("WSL is not supported. Run the runner on Linux itself")
    try:
        for query in _QUERIES:
            if rows := _ROW.findall(answer := _ask(program, query, "--format=csv,noheader")):
                break
        may_be_split = rows and (root / "dev/nvidia-caps").exists()
        split = _SPLIT_BY_MIG.findall(_ask(program, "-L")) if may_be_split else []
    except (OSError, subprocess.TimeoutExpired) as error:
        return _no_cards(f"`nvidia-smi` failed with {code(str(error))}")
    found = [
        Card(int(index), uuid, (int(major or 0), int(minor or 0)), name)
        for index, uuid, major, minor, name in rows
    ]
    if not found:
        return _no_cards(
            f"`nvidia-smi` says {code(answer.strip().partition(os.linesep)[0] or 'nothing')}"
        )
    if cause := _why_unclear(found):
        return _no_cards(cause)
    if not (visible := list(_visible(found))):
        return _no_cards("`CUDA_VISIBLE_DEVICES` hides every card")
    whole = tuple(card for card in visible if card.uuid not in split)
    return Cards(whole) if whole else _no_cards(_MIG)


def describe_cards() -> str:
    """Their models, driver and links in `nvidia-smi`'s words, with nothing that names a machine."""
    if not (program := shutil.which("nvidia-smi")):
        return "There is no nvidia-smi."
    query = ("--query-gpu=name,driver_version,memory.total", "--format=csv")
    links = _ask(program, "topo", "-m").partition("Legend")[0]
    return re.sub(r"\x1b\[\d*m", "", f"{_ask(program, *query)}\n{links}").strip()


def _ask(program: str, *arguments: str) -> str:
    answer = subprocess.run(
        [program, *arguments], capture_output=True, text=True, errors="replace", timeout=30
    )
    return answer.stdout + answer.stderr


def _why_unclear(cards: Sequence[Card]) -> str:
    """CUDA numbers the fastest card first, and `nvidia-smi` goes by the bus."""
    names = [name.strip() for name in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")]
    is_mixed = len({card.name for card in cards}) > 1
    if any(name.startswith("MIG-") for name in names):
        return _MIG
    if (
        is_mixed
        and any(map(str.isdigit, names))
        and os.environ.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID"
    ):
        return (
            "the cards differ, so their numbers are ambiguous. Put UUIDs in `CUDA_VISIBLE_DEVICES`"
        )
    return ""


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


def make_uvm_device(root: Path = Path("/")) -> None:
    """CUDA would do this at its first use, but cannot inside the sandbox."""
    if not (root / "dev/nvidia-uvm").exists() and (program := shutil.which("nvidia-modprobe")):
        with suppress(OSError, subprocess.TimeoutExpired):
            _ask(program, "-u", "-c=0")


def device_mounts(cards: Sequence[Card], root: Path = Path("/")) -> list[Mount]:
    """`root` is where the machine's /dev, /proc and /sys are."""
    if not cards:
        return []
    minors = _minor_numbers(root)
    if len(cards) == 1 and cards[0].uuid in minors:
        own = [f"nvidia{minors[card.uuid]}" for card in cards]
    else:
        # NCCL asks about every card, and some containers hide the numbers. CUDA_VISIBLE_DEVICES
        # alone then keeps cells apart.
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
