"""How many faults of GPU stores simulation catches, and how many the CPU wheel's emulation does.

usage: ./dev bench simulated_faults CLONE [--revision REV]

Each fault shows only in tree mode, in NCCL, or past two devices. Both ways get the same cells, as
far as they can run them. Exits 1 if simulation misses its target. It installs the CUDA runtime.
"""

import sys

from faults import Edit
from matrix import Fork, fork_from_arguments
from serving import judge

LEAST_CAUGHT = 9
# Cheapest first, since one cell that blames a fault is enough.
CELLS = ("gpu/test_device", "conformance/gpu/nccl", "conformance/gpu/tree", "gpu/test_kvstore_gpu")
_TREE = "__import__('os').environ.get('MXNET_KVSTORE_USETREE') == '1'"
_NCCL = "self.type == 'nccl'"
_MANY = "isinstance(key, (int, str)) and isinstance({0}, list) and len({0}) > {1}"


def _push(condition: str, devices: int, value: str, function: str = "push") -> Edit:
    return Edit(
        function, f"if {condition} and {_MANY.format('value', devices)}:\n    value = {value}"
    )


def _pull(condition: str, devices: int, out: str) -> Edit:
    return Edit("pull", f"if {condition} and {_MANY.format('out', devices)}:\n    out = {out}")


FAULTS = {
    "tree: push averages": _push(_TREE, 1, "[v / len(value) for v in value]"),
    "tree: push goes through float16": _push(
        _TREE, 1, "[v.astype('float16').astype(v.dtype) for v in value]"
    ),
    "tree: pull reverses its outputs": _pull(_TREE, 1, "out[::-1]"),
    "tree: pull leaves out the last device": _pull(_TREE, 2, "out[:-1]"),
    "nccl: push sums on the first device": _push(
        _NCCL, 2, "[value[0] + value[1].copyto(value[0].context)] + value[2:]"
    ),
    "nccl: pushpull doubles one device": _push(_NCCL, 1, "[value[0] * 2] + value[1:]", "pushpull"),
    "nccl: pull names one device twice": _pull(_NCCL, 1, "out[:1] + out[:-1]"),
    "nccl: the optimizer is ignored": Edit("set_optimizer", f"if {_NCCL}:\n    return"),
    "push drops an odd last device": _push("True", 2, "value[: len(value) // 2 * 2]"),
    "push keeps six devices": _push("True", 6, "value[:6]"),
    "pushpull repeats the third device": _push(
        "True", 3, "value[:3] + [value[2].copyto(v.context) for v in value[3:]]", "pushpull"
    ),
}


def catcher(fork: Fork, fault: Edit, simulate: bool) -> str:
    settings = f"[gpu]\nsimulate = {str(simulate).lower()}"
    reviews = (fork.review(fault, cell, settings=settings) for cell in CELLS)
    return next((c.id for report in reviews for c in report.cells if c.is_blamed), "")


def main() -> int:
    caught = {True: 0, False: 0}
    with fork_from_arguments(__doc__) as fork:
        for name, fault in FAULTS.items():
            found = {simulate: catcher(fork, fault, simulate) for simulate in caught}
            caught = {simulate: caught[simulate] + bool(found[simulate]) for simulate in caught}
            print(
                f"{name:<40} {found[True] or 'MISSED':<22} {found[False] or 'missed'}", flush=True
            )
    print(f"Caught by emulation: {caught[False]} of {len(FAULTS)}")
    measured, is_met = f"{caught[True]} of {len(FAULTS)}", caught[True] >= LEAST_CAUGHT
    return int(not judge("Caught by simulation", measured, str(LEAST_CAUGHT), is_met))


if __name__ == "__main__":
    sys.exit(main())
