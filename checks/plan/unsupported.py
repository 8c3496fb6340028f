"""What to tell a tree that no wheel fits, or that is for other cards than NVIDIA's."""

import re

from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE
from checks.config.library import Library, Supplier
from checks.mxnet.versions import OLDEST_LINE, release_of

_ROCM = re.compile(rb"#\s*include\s*[<\"](hip/|hip-wrappers|rccl)|\bMXNET_USE_(RCCL|HIP|ROCM)\b")


def why_too_old(library: Library) -> str:
    release = release_of(library.declared or "")
    if library.supplier is not Supplier.WHEEL or not release or release >= OLDEST_LINE:
        return ""
    return (
        f"This tree is MXNet {library.declared}, and the bot's wheels start at 1.3. Give it your "
        "own library with `--library` or `build.command`, and its environment with `--python`."
    )


def why_no_cards(scope: Scope) -> str:
    head = scope.change.head
    factories = (
        path for path in head.entries if path.endswith(("/kvstore.cc", "_nccl.h", "_rccl.h"))
    )
    sources = head.sources(path for path in factories if path in scope.config.paths.implementation)
    if not any(source is not TOO_LARGE and _ROCM.search(source) for source in sources.values()):
        return ""
    return (
        "This tree is for ROCm, and the bot runs GPU cells only on NVIDIA's cards. Its CPU cells "
        "work, so set `check = false` under `[gpu]`."
    )
