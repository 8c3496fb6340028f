import pytest

MXNET = {"python/mxnet/__init__.py": "", "python/mxnet/libinfo.py": '__version__ = "2.0.0"\n'}
BUILD = '[build]\ncommand = "make"\n'
PYTHON, NATIVE = "python/mxnet/kvstore.py", "src/kvstore/comm.h"


@pytest.mark.parametrize(
    ("tree", "settings", "edited", "wheel", "is_built", "unbuilt"),
    [
        (MXNET, "", PYTHON, "2.0.0b1", False, ()),
        (MXNET, "", NATIVE, "2.0.0b1", False, (NATIVE,)),
        (MXNET, BUILD, NATIVE, "2.0.0b1", True, ()),
        (MXNET, '[runtime]\nmxnet = "1.9.1"\n', PYTHON, "1.9.1", False, ()),
        # A project that only uses MXNet has none to build.
        ({}, BUILD, NATIVE, "1.9.1", False, ()),
    ],
)
def test_library(empty, tree, settings, edited, wheel, is_built, unbuilt):
    empty.extend_main(tree | {".kvbot.toml": settings})
    library = empty.scope({edited: "x = 1\n"}).library
    found = (library.wheel.number, library.is_built, library.unbuilt)
    assert found == (wheel, is_built, unbuilt)
    assert (library.supports((8, 6)), library.supports((9, 0))) == (True, is_built)
