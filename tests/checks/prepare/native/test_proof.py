"""What counts as compiled, with real compilers and build tools."""

import pytest

from tests.support.native import (
    HARMLESS,
    HEADER,
    KERNEL,
    PROJECT,
    RANK,
    SIZE,
    build,
    edited,
    with_project,
)

IN_HEADER = edited(HEADER, "Twice(0)", "Twice(1) - 2")
BROKEN_KERNEL = {KERNEL: "this is not C++\n"}
DATABASE = (
    'printf \'[{"directory": "%s", "file": "src/kvstore/rank.cc", "command": '
    '"c++ -c -o build/src/kvstore/rank.o src/kvstore/rank.cc"}, {"directory": "%s", "file": '
    '"src/kvstore/reduce.cu", "arguments": ["nvcc", "-o", "reduce.o", "src/kvstore/reduce.cu"]}]\' '
    '"$PWD" "$PWD" > compile_commands.json'
)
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
        "make DEPENDENCIES= FLAGS=-g",
        f"make -B DEPENDENCIES= ; {DATABASE}",
        NINJA,
        *(
            pytest.param(command, marks=pytest.mark.long)
            for command in (
                "cmake -B build -G Ninja && ninja -C build",
                "cmake -B build && make -C build",
                "make DEPENDENCIES= FLAGS=-gdwarf-4",
                "mkdir -p build; cd src/kvstore; c++ -c -fPIC -MD rank.cc -o ../../build/r.o; "
                "c++ -shared ../../build/r.o -o ../../build/libmxnet.so",
            )
        ),
    ],
)
def test_each_kind_of_evidence_covers_a_header_and_not_a_kernel(tree, command):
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
        ("make", "", {"Makefile": "FLAGS = -O1\n" + PROJECT["Makefile"]}, (), ""),
        ("make", "", {RANK: PROJECT[RANK] + "#if 0\nbad\n#endif\n"}, (), "`#if` that is off"),
        ("make", 'covers = ["*.cu"]', BROKEN_KERNEL | HARMLESS, (), ""),
        ("make DEPENDENCIES=", "", HARMLESS, (), "Nothing shows"),
        ("make DEPENDENCIES=", "", BROKEN_KERNEL, (KERNEL,), "identical to the base's"),
        ("make DEPENDENCIES=", 'covers = ["*.cc"]', HARMLESS | IN_HEADER, (HEADER,), "no sign"),
        # It compiles the change, and then hands over something else.
        ("make; cp $KVBOT_WHEEL/libgf* build/libmxnet.so", "", {KERNEL: ""}, (KERNEL,), "sign"),
        ("make; touch -d 2001-01-01 build/libmxnet.so", "", HARMLESS, (SIZE,), "no sign"),
        (f"echo 'int x;' > {SIZE}; make", "", HARMLESS, (SIZE,), "no sign"),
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
        assert said in proof.gap + proof.note if said else not proof.note


@pytest.mark.long
def test_copy_of_the_wheels_library_is_no_build(tree):
    with_project(tree, "make; cp $KVBOT_WHEEL/libmxnet.so build/")
    *_, proof = build(tree, tree.propose(HARMLESS))
    assert (proof.unbuilt, "a copy of the wheel's library" in proof.gap) == ((SIZE,), True)


@pytest.mark.long
def test_committed_depfile_is_no_evidence(tree):
    forged = {"src/kvstore/forged.d": f"build/src/kvstore/size.o: {KERNEL}\n"}
    *_, proof = build(tree, with_project(tree).propose(forged | BROKEN_KERNEL | HARMLESS))
    assert KERNEL in proof.unbuilt
