import os

import pytest

from checks.change.checkout import write_checkout
from checks.change.diff import ChangedFile, open_change
from checks.change.mirror import Mirror
from checks.model.errors import InputError, RunnerError

LINES = "".join(f"line {number}\n" for number in range(1, 31))
ODD_NAMES = [
    "with space.py",
    "tab\tnew\nline.py",
    "-dash.py",
    "é*[x].py",
    os.fsdecode(b"latin\xe9.py"),
]


def change_of(repo, files):
    return open_change(repo.path, "main", repo.propose(files))


def test_diff_is_taken_from_the_merge_base(empty):
    fork_point = empty.extend_main({"a": "1\n"})
    head = empty.propose({"b": "1\n"})
    empty.extend_main({"c": "1\n"})
    change = open_change(empty.path, None, head)
    assert (change.base.sha, change.files) == (fork_point, (ChangedFile(None, "b"),))


def test_renames_deletions_and_odd_names(empty):
    empty.extend_main({"old": LINES, "gone": "x\n"})
    change = change_of(
        empty, {"old": None, "new": LINES + "more\n", "gone": None} | dict.fromkeys(ODD_NAMES, "y")
    )
    added = {ChangedFile(None, name) for name in ODD_NAMES}
    assert set(change.files) == {ChangedFile("old", "new"), ChangedFile("gone", None), *added}
    assert change.added_lines("new") == {31}
    assert [change.added_lines(name) for name in ODD_NAMES] == [{1}] * len(ODD_NAMES)


@pytest.mark.parametrize(
    "edited",
    [
        LINES.replace("line 15\n", ""),
        LINES.replace("line 15\n", "x\ny\n"),
        "first\n" + LINES.replace("line 8\n", "x\n"),
        LINES.replace("line 1\n", "").replace("line 30\n", "end"),
    ],
)
def test_lines_shown_are_those_of_gits_own_diff(empty, edited):
    empty.extend_main({"file": LINES})
    change = change_of(empty, {"file": edited})
    shown = {n for n in range(1, len(edited.splitlines()) + 1) if change.shows_line("file", n)}
    assert shown == empty.lines_in_diff("main", "change", "file")


def test_variables_of_a_calling_hook_do_not_redirect_git(empty, monkeypatch, tmp_path):
    empty.extend_main({"a": "1\n"})
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert change_of(empty, {"b": "1\n"}).files == (ChangedFile(None, "b"),)


def test_unrelated_histories_are_named(empty):
    empty.extend_main({"a": "1\n"})
    with pytest.raises(InputError, match="no merge base"):
        open_change(empty.path, "main", empty.commit("orphan", {"b": "1\n"}))


def test_checkout_runs_no_filter_and_writes_only_what_was_asked(empty, tmp_path):
    empty.git("config", "filter.spy.smudge", f"touch {tmp_path}/ran")
    empty.extend_main({".gitattributes": "* filter=spy eol=crlf\n", "a/kept": "1\n", "b": "2\n"})
    head = empty.commit("change", {"a/link": "/etc"}, "main", mode="120000")
    folder = tmp_path / "checkout"
    write_checkout(
        open_change(empty.path, "main", head).head, [".gitattributes", "a/kept", "a/link"], folder
    )
    assert (folder / "a/kept").read_bytes() == b"1\n"
    assert (folder / "a/link").is_symlink()
    assert not (folder / "b").exists()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("names", [[("040000", "..")], [("120000", "a"), ("040000", "a")]])
def test_crafted_tree_cannot_write_outside_the_checkout(empty, tmp_path, names):
    empty.extend_main({"escaped": "1\n"})
    link = empty.git("hash-object", "-w", "--stdin", stdin=bytes(tmp_path)).strip()
    targets = {
        "040000": ("tree", empty.git("rev-parse", "main^{tree}").strip()),
        "120000": ("blob", link),
    }
    rows = "".join(f"{mode} {' '.join(targets[mode])}\t{name}\n" for mode, name in names)
    tree = empty.git("mktree", stdin=rows.encode()).strip()
    identity = ("-c", "user.name=Sample", "-c", "user.email=sample@example.com")
    head = open_change(
        empty.path,
        "main",
        empty.git(*identity, "commit-tree", tree, "-p", "main", "-m", "x").strip(),
    ).head
    with pytest.raises(RunnerError):
        write_checkout(head, list(head.entries), tmp_path / "checkout")
    assert not (tmp_path / "escaped").exists()


def test_mirror_fetches_blobs_only_on_demand_and_finds_a_head_that_its_ref_lags(empty, tmp_path):
    empty.git("config", "--remove-section", "uploadpack")
    empty.extend_main({"a": "1\n", "never-read": "2\n"})
    empty.git("update-ref", "refs/pull/1/head", "main")
    head = empty.propose({"a": "3\n"})
    mirror = tmp_path / "mirror.git"
    copy = Mirror(mirror, f"file://{empty.path}", None)
    tip = copy.fetch_branch("main")
    copy.fetch_head("refs/pull/1/head", head)
    change = copy.compare(tip, head)
    assert change.head.read("a") == b"3\n"
    missing = empty.git("-C", str(mirror), "rev-list", "--objects", "--missing=print", head)
    assert f"?{change.head.entries['never-read'].id}" in missing


def test_mirror_names_a_branch_that_is_gone(empty, tmp_path):
    empty.extend_main({"a": "1\n"})
    with pytest.raises(RunnerError, match="refs/heads/gone"):
        Mirror(tmp_path / "mirror.git", f"file://{empty.path}", None).fetch_branch("gone")
