"""What counts as compiled, with real compilers and build tools."""

import pytest

from tests.support.native import (
    HARMLESS,
    HEADER,
    KERNEL,
    PROJECT,
    RANK,
    SIZE,
    WITH_CUDA,
    build,
    edited,
    with_project,
)

IN_HEADER = edited(HEADER, "Twice(0)", "Twice(1) - 2")
BROKEN_KERNEL = {KERNEL: "this is not C++\n"}
FLAGGED = {"Makefile": "FLAGS = -O1\n" + PROJECT["Makefile"]}
ONLY_RANK = "OBJECTS=build/src/kvstore/rank.o"
UNSTAMP = "objcopy -R .comment build/libmxnet.so"
NINJA = (
    "printf 'rule cxx\\n command = c++ -c -fPIC $in -o $out\\n"
    "rule link\\n command = c++ -shared $in -o $out\\n"
    "build rank.o: cxx src/kvstore/rank.cc | src/kvstore/comm.h\\n"
    "build build/libmxnet.so: link rank.o\\n' > build.ninja; ninja"
)


@pytest.mark.parametrize(
    "command",
    [
        "make",
        "make DEPENDENCIES= FLAGS='-O2 -flto -Wl,--gc-sections'; strip build/libmxnet.so",
        f"make FLAGS=-g; {UNSTAMP}",
        NINJA,
        *(
            pytest.param(command, marks=pytest.mark.long)
            for command in (
                "cmake -B build -G Ninja && ninja -C build",
                "cmake -B build && make -C build",
                f"make FLAGS=-gdwarf-4; {UNSTAMP}",
                "mkdir -p build; cd src/kvstore; c++ -c -fPIC -MD rank.cc -o ../../build/r.o; "
                "c++ -shared ../../build/r.o -o ../../build/libmxnet.so",
            )
        ),
    ],
)
def test_any_build_shows_that_it_holds_a_header_and_not_a_kernel(tree, command):
    head = with_project(tree, command).propose(IN_HEADER | BROKEN_KERNEL)
    *_, proof = build(tree, head)
    assert proof.unbuilt == (KERNEL,)
    assert KERNEL in proof.gap


@pytest.mark.parametrize(
    ("command", "settings", "files", "unbuilt", "said"),
    [
        ("make", "", HARMLESS, (), ""),
        ("make", "", {"src/kvstore/unused.h": "int unused;\n"}, ("src/kvstore/unused.h",), "sign"),
        ("make", "", {KERNEL: None}, (KERNEL,), "no sign"),
        ("make", "", {SIZE: None}, (), ""),
        ("make", "", FLAGGED, (), ""),
        ("make", "", {RANK: PROJECT[RANK] + "#if 0\nbad\n#endif\n"}, (), "under `#if 0`"),
        ("make", 'covers = ["*.cu"]', BROKEN_KERNEL | HARMLESS, (), ""),
        ("make DEPENDENCIES=", "", HARMLESS, (), ""),
        (f"make; {UNSTAMP}", "", HARMLESS, (SIZE,), "Nothing shows"),
        (f"make; {UNSTAMP}", "", HARMLESS | FLAGGED, ("Makefile", SIZE), "Nothing shows"),
        (f"make; {UNSTAMP}", "", BROKEN_KERNEL, (KERNEL,), "identical to the base's"),
        (f"make; {UNSTAMP}", 'covers = ["*.cc"]', HARMLESS, (), ""),
        (f"make; {UNSTAMP}", 'covers = ["*.cc"]', HARMLESS | IN_HEADER, (HEADER,), "Nothing"),
        # It compiles the change, and then hands over something else.
        (
            "make; cp $KVBOT_WHEEL/libgf* build/libmxnet.so",
            "",
            {KERNEL: ""},
            (KERNEL,),
            "identical",
        ),
        (f"make build/src/kvstore/size.o; make {ONLY_RANK}", "", HARMLESS, (SIZE,), "no sign"),
        (f"echo 'int x;' > {SIZE}; make", "", HARMLESS, (SIZE,), "no sign"),
        (f"sed -i 's/store ?/1 ?/' {SIZE}; make", "", HARMLESS, (SIZE,), "no sign"),
        ("make -k || true", "", {RANK: "bad\n"}, None, ""),
    ],
)
@pytest.mark.long
def test_what_a_build_proves(tree, command, settings, files, unbuilt, said):
    _, head, proof = build(tree, with_project(tree, command, settings).propose(files))
    if unbuilt is None:
        assert "made no `build/libmxnet.so`" in head.problem
    else:
        assert (head.problem, proof.unbuilt) == ("", unbuilt)
        assert said in proof.gap + proof.note if said else not proof.gap + proof.note


@pytest.mark.long
def test_copy_of_the_wheels_library_is_no_build(tree):
    with_project(tree, "make; cp $KVBOT_WHEEL/libmxnet.so build/")
    *_, proof = build(tree, tree.propose(HARMLESS))
    assert (proof.unbuilt, "a copy of the wheel's library" in proof.gap) == ((SIZE,), True)


@pytest.mark.parametrize("command", ["make", f"make FLAGS=-g; {UNSTAMP}"])
@pytest.mark.parametrize(
    ("old", "new", "off"),
    [
        ("= 1;", "= store ? 1 : 2;", []),
        ("= Cards();", "= Cards(;", [3]),
        ("  Wait();\n", "", [4]),
        ("Wait();\n#else\n  *size = 1;", "Wait();  // Why.\n#else\n  *size = store != 0;", []),
    ],
)
@pytest.mark.long
def test_lines_under_an_if_that_is_off_are_a_gap(tree, command, old, new, off):
    with_project(tree, command).extend_main({SIZE: WITH_CUDA})
    *_, proof = build(tree, tree.propose({SIZE: WITH_CUDA.replace(old, new) + "int other;\n"}))
    assert [line for part in proof.uncompiled for line in part.lines] == off
    assert (proof.unbuilt, "under `#if MXNET_USE_CUDA`" in proof.gap) == ((), bool(off))


def test_stamps_fit_in_a_list_and_move_no_line(tree):
    listed = 'enum Kind {\n#include "./kinds.h"\n#if 0\nA,\n#else\nB,\n#endif\n};\n'
    files = {SIZE: f'{listed}static_assert(__LINE__ == 9, "");\n', "src/kvstore/kinds.h": "C,"}
    _, head, proof = build(tree, with_project(tree).propose(files))
    assert {SIZE, "src/kvstore/kinds.h"} <= set(head.record.compiled)
    assert [part.lines for part in proof.uncompiled] == [[4]]


@pytest.mark.parametrize("at_base", [False, True])
@pytest.mark.long
def test_code_that_no_stamp_fits_in_is_built_without(tree, at_base):
    odd = {
        "src/kvstore/odd.cc": 'int odd[] = {\n#include "./odd.h"\n};\n',
        "src/kvstore/odd.h": "#pragma once\n1,\n",
    }
    with_project(tree, "make FLAGS=-g").extend_main(odd if at_base else {"README": ""})
    base, head, proof = build(tree, tree.propose(HARMLESS if at_base else HARMLESS | odd))
    assert (base.problem, head.problem, SIZE in head.record.compiled) == ("", "", False)
    assert SIZE not in proof.unbuilt
