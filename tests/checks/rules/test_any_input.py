"""Files as people really save them, and files that nobody should."""

import ast
import codecs
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checks.analysis.python.source import parse_source
from checks.model.findings import Level
from checks.verdict.conclude import Verdict

PROGRAM = '# café\nimport mxnet as mx\nif mx:\n\x0c\tprint("é", mx.kv.create(nme="local"))\n'
FIXED = PROGRAM.replace("nme=", "name=")


@pytest.mark.parametrize(
    ("path", "save"),
    [
        ("a.py", str.encode),
        ("a.py", lambda text: codecs.BOM_UTF8 + text.encode()),
        ("a.py", lambda text: text.replace("\n", "\r\n").encode()),
        ("a.py", lambda text: text.rstrip().encode()),
        ("with space/é.py", str.encode),
    ],
)
def test_line_and_patch_are_right_however_the_file_is_saved(sample, path, save):
    [finding] = sample.findings({path: save(PROGRAM)})
    assert (finding.path, finding.line, finding.in_diff) == (path, 4, True)
    assert sample.apply("change", finding.patch, path) == save(FIXED)


def test_other_encodings_dialects_and_kinds_of_file(sample):
    python2 = (
        "import mxnet as mx\ntry:\n    print 'kvstore', 1L\nexcept IOError, error:\n    pass\n"
    )
    sample.extend_main({"python2.py": python2})
    sample.commit("main", {"link_kvstore.py": "nowhere.py"}, "main", mode="120000")
    odd_name = os.fsdecode(b"line\nbreak\xff.py")
    findings = sample.findings(
        {
            "latin.py": PROGRAM.replace("café", "coding: latin-1").encode("latin-1"),
            "mixed_endings.py": PROGRAM.replace("café\n", "café\r").encode(),
            "python2.py": python2 + "mx.kv.create(nme=unicode(1))\n",
            odd_name: PROGRAM,
            "binary_kvstore.py": bytes(range(256)),
            "kvstore.png": bytes(range(256)),
        }
    )
    assert {(f.path, f.line, f.rule) for f in findings} == {
        ("latin.py", 4, "unknown-keyword"),
        ("mixed_endings.py", 3, "unknown-keyword"),
        ("python2.py", 6, "unknown-keyword"),
        (odd_name, 4, "unknown-keyword"),
        ("binary_kvstore.py", 1, "syntax-error"),
    }


def test_links_and_submodules_are_not_read(sample):
    link = sample.git("hash-object", "-w", "--stdin", stdin=b"/etc/passwd").strip()
    rows = f"120000 blob {link}\tkvstore_link.py\n160000 commit {'1' * 40}\tkvstore_module.py\n"
    tree = sample.git("mktree", stdin=(sample.git("ls-tree", "main") + rows).encode()).strip()
    identity = ("-c", "user.name=Sample", "-c", "user.email=sample@example.com")
    head = sample.git(*identity, "commit-tree", tree, "-p", "main", "-m", "Links").strip()
    assert sample.static_report(head).findings == ()


def test_kvstore_file_past_a_limit_is_incomplete_until_it_is_excluded(sample):
    files = {
        "large.py": PROGRAM + "#" * 2**20,
        "long_chain.py": PROGRAM + "x = " + "+".join(["1"] * 400),
        "nested.py": PROGRAM + "x = " + "(" * 500 + ")" * 500,
    }
    report = sample.static_report(sample.propose(files))
    assert (report.findings, report.unread) == ((), tuple(files))
    assert ["`ignore` under `[paths]`" in gap.text for gap in report.gaps] == [True] * 3
    assert report.verdict is Verdict.INCOMPLETE
    sample.configure(f"[paths]\nignore = {list(files)}")
    assert sample.static_report(sample.propose(files)).verdict is Verdict.NOT_APPLICABLE


def test_only_a_large_file_of_kvstores_is_a_gap(sample):
    files = {"table.py": "x = 1\n" * 2**18, "src/kvstore/comm.h": "int x;\n" * 2**18}
    [gap] = sample.static_report(sample.propose(files)).gaps
    assert gap.text.startswith("`src/kvstore/comm.h` was not read: it is larger than 1 MB.")


def test_ignore_needs_the_rule_and_a_reason(sample):
    call = "mx.kv.create(nme=1)"
    text = f"""
        import mxnet as mx
        {call}  # kvbot: ignore[unknown-keyword] a fork adds it
        # kvbot: ignore[store-type, unknown-keyword] likewise
        {call}
        {call}  # kvbot: ignore[unknown-keyword]
        {call}  # kvbot: ignore[unknown-keywords] likewise
    """
    findings = sorted(sample.findings({"a.py": text}), key=lambda finding: finding.line)
    assert [finding.level for finding in findings] == [Level.NOTE] * 2 + [Level.ERROR] * 2
    assert "`a fork adds it`" in findings[0].message
    assert "needs a reason" in findings[2].message
    assert len({finding.fingerprint for finding in findings}) == 4


def test_levels_are_configured_on_the_base_branch(sample):
    sample.extend_main(
        {".kvbot.toml": '[rules]\nunknown-keyword = "warning"\nundefined-name = "off"\n'}
    )
    findings = sample.findings({"a.py": PROGRAM + "nowhere\n"})
    assert [(finding.rule, finding.level) for finding in findings] == [
        ("unknown-keyword", Level.WARNING)
    ]


@given(st.binary(max_size=80) | st.text("ab (:\n\r\t'\\#print 1L", max_size=60).map(str.encode))
def test_any_bytes_parse_or_say_why_not(content):
    source = parse_source(content)
    assert source.tree or source.error or source.too_deep
    if source.error:
        assert 1 <= source.git_line(source.error.line) <= content.count(b"\n") + 1


NAMES = st.sampled_from(["kv", "a", "f", "C", "self", "mx", "test_a"])
ATOMS = NAMES | st.sampled_from(
    ["0", "'dist_sync'", "None", "[]", "2**99", "mx.kv.create", "mx.nd.ones", "range", "os.environ"]
)
ATTRIBUTES = st.sampled_from(
    ["init", "push", "pull", "rank", "tostype", "row_sparse_pull", "set_gradient_compression", "x"]
)
FORMS = [
    "{}({})",
    "{}(*{})",
    "{}(out={})",
    "[{}, {}]",
    "({} * {})",
    "{}[{}]",
    "{{{}: {}}}",
    "[{} for a in {}]",
    "(lambda a: {})({})",
    "(a := {} or {})",
]
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds(str.format, st.sampled_from(FORMS), inner, inner)
        | st.builds("({}).{}({}, {})".format, inner, ATTRIBUTES, inner, inner)
        | st.builds("kv.{}({})".format, ATTRIBUTES, inner)
    ),
    max_leaves=6,
)
HEADERS = [
    "if {1}:",
    "for {0} in {1}:",
    "while {1}:",
    "with {1} as {0}:",
    "def {0}(self, kv={1}):",
    "class {0}({1}):",
    "@{1}\ndef test_{0}():",
]
STATEMENTS = st.recursive(
    st.builds(
        str.format,
        st.sampled_from(
            [
                "{0} = {1}",
                "{0}, a = {1}",
                "{1}",
                "assert {1}",
                "return {1}",
                "del {0}",
                "self.{0} = {1}",
                "from {0} import *",
                "global {0}",
            ]
        ),
        NAMES,
        EXPRESSIONS,
    ),
    lambda inner: st.builds(
        lambda header, name, value, body: (
            header.format(name, value) + "\n " + "\n".join(body).replace("\n", "\n ")
        ),
        st.sampled_from(HEADERS),
        NAMES,
        EXPRESSIONS,
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=6,
)


@pytest.mark.long
def test_any_program_is_reviewed_and_its_findings_are_on_its_lines(sample):
    programs = {}

    @settings(max_examples=int(os.environ.get("KVTEST_PROGRAMS", 150)))
    @given(st.lists(STATEMENTS, min_size=1, max_size=5))
    def collect(statements):
        text = "\n".join(
            ["import os, mxnet as mx", "kv = mx.kv.create('dist_sync')", *statements, ""]
        )
        ast.parse(text)
        programs[f"tests/test_kvstore_{len(programs)}.py"] = text

    collect()
    findings = sample.findings(programs | sample.push_starting_with("priority = 1"))
    assert len({finding.rule for finding in findings}) >= 5
    assert all(1 <= f.line <= programs[f.path].count("\n") for f in findings if f.path in programs)


def test_files_past_the_limit_are_named_and_leave_the_review_incomplete(sample, monkeypatch):
    monkeypatch.setattr("checks.analysis.subject.MAX_FILES", 2)
    report = sample.static_report(sample.propose({f"{name}.py": PROGRAM for name in "abcd"}))
    assert [finding.path for finding in report.findings] == ["a.py", "b.py"]
    assert report.unread == ("c.py", "d.py")
    assert report.gaps[0].text.startswith("`c.py` and `d.py` were not read: a review reads at most")
