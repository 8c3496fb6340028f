import pytest

from checks.model.errors import RunnerError
from tests.support.native import HARMLESS, build, with_project
from tests.support.sample import Sample

PATH = "3rdparty/ps-lite"


def listing(address, path=PATH):
    return {".gitmodules": f'[submodule "inner"]\npath = {path}\nurl = {address}\n'}


def pin(repository, branch, sha, path=PATH, parent="main"):
    stream = (
        f"commit refs/heads/{branch}\ncommitter A <a@example.com> 0 +0000\ndata 0\n"
        f"from {repository.resolve(parent)}\nM 160000 {sha} {path}\n"
    )
    repository.git("fast-import", "--quiet", "--force", stdin=stream.encode())
    return repository.resolve(branch)


def holds(built, word):
    return word.encode() in (built.folder / "libmxnet.so").read_bytes()


@pytest.fixture
def inner(tree, tmp_path):
    inner = Sample(tmp_path / "inner.git")
    first = inner.extend_main({"van.cc": "int old_van;\n"})
    tree.extend_main(listing("../inner.git"))
    pin(tree, "main", first)
    return inner


def test_bump_is_built_from_the_address_that_the_base_names(tree, inner):
    with_project(tree).propose(listing("/nowhere.git"))
    bump = inner.extend_main({"van.cc": "int new_van;\n", "tests/unbuilt.cc": ""})
    base, head, proof = build(tree, pin(tree, "change", bump, parent="change"))
    assert (holds(base, "old_van"), holds(head, "new_van"), proof.unbuilt) == (True, True, ())
    assert "rank.cc" not in head.log


def test_commit_that_only_the_pull_requests_address_has_is_the_runners_error(tree, inner, tmp_path):
    other = Sample(tmp_path / "other.git")
    with_project(tree).propose(listing(other.path))
    head = pin(tree, "change", other.extend_main({"van.cc": "int x;\n"}), parent="change")
    with pytest.raises(RunnerError, match=r"^Submodule `3rdparty/ps-lite`: cannot fetch .*inner"):
        build(tree, head)


@pytest.mark.long
def test_new_submodule_is_left_out_until_the_operator_names_it(tree, inner, tmp_path):
    other, path = Sample(tmp_path / "other.git"), "3rdparty/other"
    sha = other.extend_main({"added.cc": "int added_code;\n"})
    for settings, unbuilt in (("", (path,)), (f'submodules = {{"{path}" = "{other.path}"}}', ())):
        with_project(tree, settings=settings).propose(listing(other.path, path))
        _, head, proof = build(tree, pin(tree, "change", sha, path, "change"))
        assert (proof.unbuilt, holds(head, "added_code")) == (unbuilt, not unbuilt)


@pytest.mark.long
def test_inner_address_comes_from_the_commit_that_the_base_pins(tree, inner, tmp_path):
    known, chosen = Sample(tmp_path / "known.git"), Sample(tmp_path / "chosen.git")
    inner.extend_main(listing(known.path, "deep"))
    pin(tree, "main", pin(inner, "main", known.extend_main({"a.h": "// known\n"}), "deep"))
    with_project(tree, f"cat {PATH}/deep/a.h; make")
    assert "// known" in build(tree, tree.propose(HARMLESS))[1].log
    inner.propose(listing(chosen.path, "deep"))
    bump = pin(inner, "change", chosen.extend_main({"a.h": "// chosen\n"}), "deep", "change")
    with pytest.raises(RunnerError, match=r"known\.git"):
        build(tree, pin(tree, "change", bump))


@pytest.mark.parametrize(("address", "absent"), [("/nowhere.git", [PATH]), ("", [])])
@pytest.mark.long
def test_build_may_do_without_a_submodule_that_the_change_leaves(tree, inner, address, absent):
    with_project(tree, settings=f'submodules = {{"3rdparty/*" = "{address}"}}')
    _, head, proof = build(tree, tree.propose(HARMLESS))
    assert ([path for path, _ in head.absent], proof.unbuilt) == (absent, ())
    assert not holds(head, "old_van")
