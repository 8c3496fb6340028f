import pytest

from checks.plan.unsupported import why_no_cards, why_too_old


@pytest.mark.parametrize(
    ("version", "include", "is_old", "is_rocm"),
    [
        ("1.1.0", "nccl.h", True, False),
        ("1.3.0", "rccl.h", False, True),
        ("2.0.0+cu13.bw.1", "nccl.h", False, False),
    ],
)
def test_trees_that_the_bot_cannot_run_whole(empty, version, include, is_old, is_rocm):
    empty.extend_main(
        {
            "python/mxnet/__init__.py": "",
            "python/mxnet/libinfo.py": f"if True:\n    __version__ = '{version}'\n",
            "src/kvstore/kvstore_nccl.h": f"#include <{include}>\n",
        }
    )
    scope = empty.scope({"a": ""})

    assert (bool(why_too_old(scope.library)), bool(why_no_cards(scope))) == (is_old, is_rocm)
    assert scope.library.wheel.number[0] == version[0]
