"""Why a library of one's own may not work, as far as it and the libraries beside it show that."""

from pathlib import Path

from checks.model.phrases import code
from checks.mxnet.facts import LIBRARY_NAME
from checks.runtimes.elf import needed_libraries, symbol_names

# GCC 5 gave `std::string` this namespace, and a layout that older code cannot read.
_NEW_ABI, _OF_MXNET = b"__cxx11", b"_ZN5mxnet"
_C_API = b"MXKVStoreCreate\0"


def likely_cause(build: Path, wheel: Path) -> str:
    """A sentence, or nothing. An ABI matters only where two libraries share MXNet's classes."""
    own, linked = symbol_names(build / LIBRARY_NAME), {}
    for name in needed_libraries(build / LIBRARY_NAME):
        places = [] if name == LIBRARY_NAME else [build / Path(name).name]
        found = (path for path in (*places, wheel / Path(name).name) if path.is_file())
        linked[Path(name).name] = next(map(symbol_names, found), b"")
    for name, other in linked.items():
        if _OF_MXNET in other and (_NEW_ABI in own) != (_NEW_ABI in other):
            return (
                f"It links to {code(name)}, which was compiled with another C++ ABI. Compile with "
                f"`-D_GLIBCXX_USE_CXX11_ABI={int(_NEW_ABI in other)}`."
            )
    if own and not any(_C_API in names for names in (own, *linked.values())):
        return "It exports no `MXKVStoreCreate`, so it is another library, or hides its symbols."
    return ""
