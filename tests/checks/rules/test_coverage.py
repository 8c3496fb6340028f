import pytest

from bot.demo.repository import KVSTORE

COMM = "src/kvstore/comm.h"
CODE = """\
Comm() {
  bound_ = dmlc::GetEnv("MXNET_KVSTORE_BIGARRAY_BOUND", 10 * 100);
}
void Reduce(int size) {
  int total = Sum(size);
  CHECK(total) << "no total";
}
void ReduceRowSparse() {
  Merge();
}
"""
GENERAL = {COMM: CODE.replace("Sum(size)", "Sum(size - 1)")}
ON_THE_BOUND = {COMM: CODE.replace("Sum(size)", "size > bound_ ? Split() : Sum(size)")}
SPARSE = 'mx.nd.zeros((2, 2), stype="row_sparse")'


def pushing(*values, start=""):
    body = "".join(f"    send({value})\n" for value in values)
    helper = "import os\nimport mxnet as mx\ndef send(value):\n    mx.kv.create().push(0, value)\n"
    return {"tests/test_kvstore_new.py": f"{helper}def test_new():\n    {start or 'pass'}\n{body}"}


@pytest.fixture
def repo(sample):
    sample.extend_main({COMM: CODE, "src/kvstore/kvstore.cc": 'has("device");\n'})
    return sample


def coverage(repo, files):
    return [f.message.partition(". ")[0] for f in repo.findings(files) if f.category == "coverage"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (GENERAL, ["The code of `Reduce` changes, and no test does"]),
        (GENERAL | pushing(SPARSE), ["No dense test covers this change"]),
        (GENERAL | pushing(SPARSE, "mx.nd.ones(2)"), []),
        (GENERAL | pushing(SPARSE, "os.unknown()"), []),
        ({COMM: CODE.replace("Merge()", "Merge(1)")} | pushing(SPARSE), []),
        (pushing(SPARSE), []),
        (ON_THE_BOUND | pushing("mx.nd.ones((4, 4))"), ["No dense test uses a large key"]),
        (ON_THE_BOUND | pushing("mx.nd.ones((40, 40))"), ["No dense test uses a small key"]),
        (ON_THE_BOUND | pushing("mx.nd.ones(4)", "mx.nd.ones(2**11)"), []),
        (
            ON_THE_BOUND
            | pushing("mx.nd.ones(4)", start='os.putenv("MXNET_KVSTORE_BIGARRAY_BOUND", "2")'),
            [],
        ),
        ({COMM: "// A remark.\n" + CODE.replace("(int size) {", "(\n    const int size)\n{")}, []),
        ({COMM: CODE.replace("total", "sum")}, []),
        ({COMM: CODE.replace("Sum(", "Mean(")}, ["The code of `Reduce` changes, and no test does"]),
        (
            {COMM: CODE + 'bool fast = GetEnv("MXNET_KVSTORE_FAST", 0);\n'},
            ["No test runs the switch `MXNET_KVSTORE_FAST`"],
        ),
        (
            {"src/kvstore/kvstore.cc": 'has("device"); has("mesh");\n'},
            ["No test runs the store type `mesh`"],
        ),
    ],
)
def test_native_change(repo, files, said):
    assert coverage(repo, files) == said


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Pushes a single", "Sends a single", []),
        ("first_out", "leading_out", []),
        ("assert(out is not None)", "assert out is not None, 'pass out'", []),
        (
            "    def pull(",
            "    def reset(self):\n        self.handle = 0\n\n    def pull(",
            ["No test runs `reset`"],
        ),
        (
            "def push(self, key, value,",
            "def push(self, key, value, scale=1,",
            ["No test runs the `scale` argument of `push`"],
        ),
        (
            "return not self._is_p3",
            "return self._is_p3",
            ["The code of `is_capable` changes, and no test does"],
        ),
    ],
)
def test_python_change(repo, old, new, said):
    text = repo.read("main", KVSTORE)
    assert old in text
    assert coverage(repo, {KVSTORE: text.replace(old, new)}) == said


def decorated(mark, parameters, *lines):
    [(path, text)] = pushing(start="\n    ".join(lines)).items()
    return {
        path: text.replace("def test_new()", f"import pytest\n{mark}\ndef test_new({parameters})")
    }


STYPES = "@pytest.mark.parametrize('stype, n', [('row_sparse', 1), ({!r}, 2)])"
BY_STYPE = "send(mx.nd.zeros((n, 2), stype=stype))"
DEEP = ("for a in (1, 2):", " for b in (1, 2):", "  for n in (1, 2, 3, 4, 5, 6, {}):")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            decorated(STYPES.format("csr"), "stype, n", BY_STYPE),
            ["No dense test covers this change"],
        ),
        (
            decorated(STYPES.format("default"), "stype, n", BY_STYPE),
            ["No dense test uses a large key"],
        ),
        (decorated("@pytest.mark.parametrize('n', os.sizes())", "n", "send(mx.nd.ones(n))"), []),
        (decorated("@os.seeded()", "", f"send({SPARSE})"), ["No dense test covers this change"]),
        (
            decorated("", "", "rows = []", f"rows.append({SPARSE})", "send(rows)"),
            ["No dense test covers this change"],
        ),
        (
            decorated("", "", f"mx.kv.create(os.kind).pushpull(0, {SPARSE})"),
            ["No dense test covers this change"],
        ),
        (decorated("", "", f"send({SPARSE} if os.coin() else mx.nd.ones(os.size))"), []),
        (
            decorated("", "", *DEEP[:2], DEEP[2].format(7), "   send(mx.nd.ones(n))"),
            ["No dense test uses a large key"],
        ),
        (decorated("", "", *DEEP[:2], DEEP[2].format(2000), "   send(mx.nd.ones(n))"), []),
    ],
)
def test_arrays_are_followed_through_cases_lists_and_loops(repo, files, said):
    assert coverage(repo, ON_THE_BOUND | files) == said


def test_shared_helper_is_judged_by_the_test_that_changed(repo):
    [(path, text)] = pushing("mx.nd.ones(2)").items()
    repo.extend_main({path: text})
    added = {path: f"{text}def test_rows():\n    send({SPARSE})\n"}
    assert coverage(repo, GENERAL | added) == ["No dense test covers this change"]
