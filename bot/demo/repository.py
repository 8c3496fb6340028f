"""The sample repository: the Python of MXNet's wheel, with two small test files."""

from pathlib import Path

from bot.demo.remote import Files, Remote

KVSTORE = "python/mxnet/kvstore/kvstore.py"
UNIT_TESTS = "tests/python/unittest/test_kvstore.py"
DIST_TESTS = "tests/nightly/dist_sync_kvstore.py"
# The conformance suite and the timings would take minutes.
SETTINGS = """\
[cells."dist/*"]
servers = 1

[cells."conformance/*"]
enabled = false

[cells."bench/*"]
enabled = false
"""

# A shortcut that looks harmless, and drops the gradients of every device but the first.
_FAULTY_SHORTCUT = """\
        if isinstance(key, str) and isinstance(value, list):
            value = value[0]
"""


def _sample(name: str) -> str:
    return Path(__file__).with_name("sample").joinpath(f"{name}.txt").read_text()


def package_files(package: Path) -> dict[str, str | bytes]:
    return {
        f"python/mxnet/{file.relative_to(package)}": file.read_bytes()
        for file in sorted(package.rglob("*.py"))
    }


def commit_base(remote: Remote, package: Path, settings: str = SETTINGS) -> str:
    files = package_files(package)
    files |= {UNIT_TESTS: _sample("test_kvstore"), DIST_TESTS: _sample("dist_sync_kvstore")}
    files |= {"README.md": "# A sample fork of MXNet\n", ".kvbot.toml": settings}
    return remote.commit("main", files)


def with_start_of_push(remote: Remote, lines: str) -> str:
    """`kvstore.py` with lines added before the first statement of `KVStore.push`."""
    text = remote.read("main", KVSTORE)
    start = text.index("        ckeys, cvals", text.index("    def push("))
    return text[:start] + lines + text[start:]


def faulty_change(remote: Remote) -> Files:
    """Breaks `push`, and adds a test that is sparse and misspells a keyword."""
    return {
        KVSTORE: with_start_of_push(remote, _FAULTY_SHORTCUT),
        UNIT_TESTS: _sample("test_kvstore") + _sample("added_test"),
    }


def mended_change(remote: Remote) -> Files:
    """Drops the shortcut, and spells the keyword right."""
    added = _sample("added_test").replace("rowids=", "row_ids=")
    return {KVSTORE: remote.read("main", KVSTORE), UNIT_TESTS: _sample("test_kvstore") + added}
