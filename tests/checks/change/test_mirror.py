from checks.change import mirror
from checks.change.clone import commit_of_worktree
from checks.change.diff import open_change
from checks.change.mirror import Mirror


def test_repacking_keeps_every_change_that_was_fetched(empty, tmp_path, monkeypatch):
    monkeypatch.setattr(mirror, "MAX_PACKS", 4)
    base = empty.extend_main({"a.py": "0\n", "unread.py": "unread\n"})
    copy, heads = Mirror(tmp_path / "mirror.git", f"file://{empty.path}", None), {}
    for number in range(1, 4):
        heads[number] = head = empty.propose({"a.py": f"{number}\n"}, f"change-{number}")
        empty.git("update-ref", f"refs/pull/{number}/head", head)
        assert copy.fetch_branch("main") == base
        copy.fetch_head(f"refs/pull/{number}/head", head)
        assert copy.compare(base, head).head.read("a.py")

    assert (copy.repack(), copy.repack()) == (True, False)
    assert len(list(copy.path.glob("objects/pack/*.pack"))) <= 2
    assert copy.compare(base, heads[1]).head.read("unread.py") == b"unread\n"
    offline = Mirror(copy.path, f"file://{tmp_path}/gone", None)
    assert [offline.compare(base, head).head.read("a.py") for head in heads.values()] == [
        b"1\n",
        b"2\n",
        b"3\n",
    ]
    assert not copy.heal()


def test_uncommitted_work_needs_no_blob_that_a_partial_clone_lacks(empty, tmp_path):
    empty.extend_main({"a.py": "0\n", "elsewhere/b.py": "far\n"})
    empty.git("config", "uploadpack.allowFilter", "true")
    clone, url = tmp_path / "clone", f"file://{empty.path}"
    empty.git("clone", "-q", "--filter=blob:none", "--sparse", "-b", "main", url, str(clone))
    empty.git("-C", str(clone), "remote", "set-url", "origin", f"{url}-gone")
    (clone / "a.py").write_text("1\n")
    change = open_change(clone, "main", commit_of_worktree(clone))
    assert [file.path for file in change.files] == ["a.py"]
