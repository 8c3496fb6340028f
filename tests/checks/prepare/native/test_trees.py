"""Builds that start from an earlier one."""

import re

import pytest

from checks.config.loading import ConfigFile
from tests.support.native import (
    FAULTY,
    HARMLESS,
    HEADER,
    PROJECT,
    SIZE,
    build,
    edited,
    with_project,
)


def compiled(built):
    return sorted(re.findall(r"^c\+\+ -c .*/(\w+)\.cc$", built.log, re.MULTILINE))


def test_only_what_depends_on_an_edit_is_compiled_again(tree):
    first = with_project(tree).propose(edited(HEADER, "Twice(0)", "Twice(1) - 2"))
    base, head, _ = build(tree, first)
    assert (compiled(base), compiled(head)) == (["rank", "size"], ["rank"])
    _, head, proof = build(tree, tree.propose(HARMLESS, "next", first))
    assert (compiled(head), proof.unbuilt) == (["size"], ())


@pytest.mark.long
def test_what_a_pull_request_builds_reaches_only_its_own_later_pushes(tree):
    with_project(tree, 'make; cat marks || true; echo "left by $KVBOT_COMMIT" >> marks')
    first = tree.propose(FAULTY)
    build(tree, first, pull_request="1")

    def sees_first(head, **options):
        return any(first in built.log for built in build(tree, head, **options)[:2])

    assert sees_first(tree.propose(FAULTY | HARMLESS, "forced"), pull_request="1")
    assert not sees_first(tree.propose(FAULTY | HARMLESS, "other"), pull_request="2")
    assert not sees_first(tree.propose(FAULTY | HARMLESS, "local"))
    tree.git("branch", "--force", "main", first)
    merged, *_ = build(tree, tree.propose(HARMLESS))
    assert (merged.record.is_base, compiled(merged)) == (True, ["rank"])


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("mkdir build; make", HARMLESS),
        ("test -e build/libmxnet.so || make", HARMLESS),
        ("make DEPENDENCIES=", edited(HEADER, "Twice(0)", "Twice(1)")),
        ("make", {"Makefile": "FLAGS = -O1\n" + PROJECT["Makefile"]}),
    ],
)
@pytest.mark.long
def test_build_that_cannot_follow_another_starts_from_nothing(tree, command, files):
    _, head, proof = build(tree, with_project(tree, command).propose(files))
    assert (compiled(head), proof.unbuilt) == (["rank", "size"], ())


@pytest.mark.long
def test_deleted_source_leaves_the_library(tree):
    _, head, _ = build(tree, with_project(tree).propose({SIZE: None}))
    assert b"MXKVStoreGetGroupSize" not in (head.folder / "libmxnet.so").read_bytes()


@pytest.mark.long
def test_link_left_by_a_build_is_not_written_through(tree, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    with_project(tree, f"make; rm -r src/kvstore; ln -s {outside} src/kvstore")
    _, head, _ = build(tree, tree.propose(HARMLESS))
    assert (head.problem, list(outside.iterdir())) == ("", [])


def test_command_is_told_its_commit_and_side(tree):
    with_project(tree, 'echo "at $KVBOT_COMMIT $KVBOT_IS_BASE"; ls $KVBOT_WHEEL/base.py; make')
    base, head, _ = build(tree, sha := tree.propose(HARMLESS))
    assert f"at {tree.resolve('main')} 1" in base.log
    assert f"at {sha} 0" in head.log


@pytest.mark.long
def test_build_is_kept_until_a_mount_holds_something_else(tree, tmp_path):
    (lent := tmp_path / "lent").mkdir()
    operator = ConfigFile("operator", f'[runner]\nmounts = ["{lent}"]', is_operators=True)
    head, said = with_project(tree, f"sh {lent}/build.sh").propose({"README": "A"}), []
    for script, builds in (("make #1", 1), ("make #1", 1), ("make #2", 2)):
        (lent / "build.sh").write_text(script)
        build(tree, head, operator=operator, progress=said.append)
        assert len(said) == builds


def test_comment_in_cpp_needs_no_build_of_its_own(tree):
    base, head, proof = build(tree, with_project(tree).propose({SIZE: "// A\n" + PROJECT[SIZE]}))
    assert (head, proof.unbuilt) == (base, ())
