"""Reviews of projects that only use MXNet."""

import pytest

from checks.analysis.subject import Subject
from checks.rules.apply import apply_rules
from checks.rules.registry import RULES
from checks.runtimes.wheel import ensure_wheel_sources
from tests.support.sample import CACHE

START = "import mxnet as mx\nkv = mx.kv.create()\n"
LIBRARY = {
    "app/__init__.py": "",
    "app/ffi.py": """
        import sys
        def bind(module):
            setattr(sys.modules[module], "native_rank", len)
    """,
    "app/native.py": "from app.ffi import bind\nbind('app.native')\n",
    "app/plain.py": "",
    "app/wire.proto": "",
    ".gitignore": "app/built.py\n",
    "setup.py": "import builtins\nbuiltins.IN_SETUP = True\nopen('app/version.py', 'w')\n",
}
SOUND = [
    "from app.ffi import bind\nbind('app.job')\nnative_rank()",
    "import other\nother.export(into=__name__)\nexported()",
    "globals().update(size=1)\nprint(size, IN_SETUP)",
    "from app.native import native_rank",
    "from app import built, wire_pb2\nfrom app.version import NUMBER",
    "try:\n    kv.rank\nexcept AttributeError:\n    mx.later.rank()",
    "try:\n    from mxnet import nd\nexcept ImportError:\n    from mxnet import later",
    "try:\n    a = mx.cpu()\nexcept Exception:\n    a = mx.later.cpu()",
    "for key in xrange(3):\n    kv.init(key, mx.nd.ones(1))",
    "print kv.rank",
    "import unittest\nclass Rank:\n    def test_it(self):\n        self.assertTrue(kv)\n"
    "class Middle(Rank):\n    pass\nclass Case(Middle, unittest.TestCase):\n    pass\nRank()",
    "class ForUsers:\n    def send(self):\n        kv.push(0, self.gradient)",
]
CHILD = """
def serve():
    set_role()
def set_role():
    os.environ["ROLE"] = str(mx.kv.create().rank)
def test_it():
    assert multiprocessing.Process(target=serve)
"""


def said(findings):
    return [(finding.line, finding.level, finding.rule) for finding in findings]


def test_sound_code_is_accepted(empty):
    empty.extend_main(LIBRARY)
    files = {f"app/job_{n}.py": f"{START}{text}\n" for n, text in enumerate(SOUND)}
    files["tests/test_kvstore.py"] = f"import multiprocessing, os\n{START}{CHILD}"
    assert empty.findings(files) == []


def test_only_a_fault_about_mxnet_blocks_and_it_names_the_version(empty):
    empty.extend_main(LIBRARY | {"requirements.txt": "mxnet>=1.7,<2\n"})
    lines = [
        "kv.pull(0, output=1)",
        "kv.rnak",
        "from mxnet.gluon import Trainor",
        "from app import ffi, forgotten",
        "ffi.bind(1, 2)",
        "import app.plain; app.plain.absent",
        "print(xrange)",
    ]
    findings = empty.findings({"job.py": START + "\n".join(lines)})
    assert sorted(said(findings)) == [
        (3, "error", "unknown-keyword"),
        (4, "error", "missing-attribute"),
        (5, "error", "bad-import"),
        (6, "warning", "bad-import"),
        (7, "warning", "argument-count"),
        (8, "warning", "missing-attribute"),
        (9, "warning", "undefined-name"),
    ]
    ending = "Checked against MXNet 1.9.1, which fits `requirements.txt`."
    assert [f.message.endswith(ending) for f in findings] == [f.level == "error" for f in findings]


def test_project_may_make_an_ordinary_fault_block(empty):
    empty.extend_main({".kvbot.toml": '[rules]\nundefined-name = "error"\n'})
    assert said(empty.findings({"job.py": f"{START}absent\n"})) == [(3, "error", "undefined-name")]


@pytest.mark.parametrize(
    ("required", "levels"),
    [
        ("mxnet", ["note", "error"]),
        ("mxnet<2", ["error"] * 2),
        ("mxnet==1.0.0", ["warning"] * 2),
    ],
)
def test_name_that_an_allowed_release_may_have_does_not_block(empty, tmp_path, required, levels):
    later = tmp_path / "later/mxnet"
    later.mkdir(parents=True)
    (later / "__init__.py").write_text("def ring(): pass\n")
    empty.extend_main({"requirements.txt": required})
    scope = empty.scope({"job.py": "import mxnet as mx\nmx.ring()\nmx.gluon.Trainer.stpe\n"})
    subject = Subject(scope, lambda: ensure_wheel_sources(CACHE, "1.9.1", print), lambda _: later)
    assert [finding.level for finding in apply_rules(subject, RULES)] == levels


@pytest.mark.parametrize(("python", "rules"), [("2.7", []), ("3.7", ["syntax-error"])])
def test_first_print_statement_is_sound_only_on_python2(empty, python, rules):
    empty.extend_main({".python-version": python, "job.py": START})
    assert [f.rule for f in empty.findings({"job.py": f"{START}print kv.rank\n"})] == rules


@pytest.mark.parametrize("repository", ["sample", "empty"])
def test_script_may_import_a_module_that_it_writes(request, repository):
    repo = request.getfixturevalue(repository)
    repo.extend_main({"app/__init__.py": ""})
    text = f"{START}open('app/made.py', 'w')\nfrom .made import A\nfrom .absent import B\n"
    assert [(f.line, f.rule) for f in repo.findings({"app/job.py": text})] == [(5, "bad-import")]
