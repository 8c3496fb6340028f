"""The rules about C++, and the test that a change to it is asked for."""

import pytest

from checks.change.diff import open_change
from checks.host.machine import Host
from checks.review.request import Depth, ReviewRequest
from checks.review.steps import review_change
from tests.support.marked import assert_marked_lines
from tests.support.sample import CACHE

STORES, CODEC, TREE = (f"src/kvstore/{name}.h" for name in ("stores", "compression", "topology"))
UNIT, DIST = "tests/python/unittest/test_kvstore.py", "tests/nightly/dist_sync_kvstore.py"
SOURCES = {
    "src/kvstore/kvstore.cc": 'void Create() { has("device"); has("dist"); }\n',
    STORES: """\
class Comm {};
class CommCPU : public Comm {
  CommCPU() { bound_ = GetEnv("MXNET_KVSTORE_BIGARRAY_BOUND", 1000); }
  void Reduce() {
    if (stype == kRowSparseStorage) {
      MergeRows(1);
    } else if (size < bound_) {
      Sum(1);
    } else {
      SumInThreads(1);
    }
  }
};
class CommDevice : public Comm {
  void Reduce() {
    if (GetEnv("MXNET_USE_PEERS", 1)) Peers("set MXNET_USE_PEERS=0 to stop");
    Plan(GetEnv("MXNET_PLAN_DEPTH", 1));
  }
};
class KVStoreLocal : public KVStore {
  void Push() { PushImpl(); }
  void Pull() { Copy(1); }
  virtual void PushImpl() { comm_->Reduce(); }
};
class KVStoreDist : public KVStoreLocal {
  void RunServer() { Serve(1); }
  void SetGradientCompression() { Send(codec_->Encode()); }
  void PushImpl() override {
    Async([](RunContext context, Engine::CallbackOnComplete done) {
      if (Broken()) { LOG(FATAL) << "broken"; return; }
      if (Empty()) { done(); return; }
      Transmit([done] { done(); });
    });
  }
};
""",
    CODEC: """\
enum class Kind { kNone, kTwo };
void Codec::Set() { if (params.type == "2bit") kind_ = Kind::kTwo; }
int Codec::Factor() { if (kind_ == Kind::kTwo) return 16; }
void Codec::Pack() { switch (kind_) { case Kind::kTwo: Two(); } }
string Codec::Encode() { if (kind_ == Kind::kTwo)
  return Both(); }
""",
    TREE: "int Depth(int n) { return n / 2; }\nvoid Plan(int n) { Depth(n); }\n",
    "tests/cpp/kvstore/topology_test.cc": f'#include "../{TREE}"\nTEST(T, P) {{ Plan(1); }}\n',
    "docs/variables.md": "# Variables\n\n`MXNET_PLAN_DEPTH` sets the depth.\n",
}
ONE_BIT = (
    SOURCES[CODEC]
    .replace("kTwo }", "kTwo, kOne }")
    .replace("Set() {", 'Set() { if (params.type == "1bit") kind_ = Kind::kOne;')
    .replace("Factor() {", "Factor() { if (kind_ == Kind::kOne) return 32;")
    .replace("Two(); }", "Two(); break; case Kind::kOne: One(); }")
)


@pytest.fixture
def repo(sample):
    sample.extend_main(SOURCES)
    return sample


def edited(old, new, path=STORES):
    assert old in SOURCES[path]
    return {path: SOURCES[path].replace(old, new)}


def new_test(*lines, store="local"):
    body = "".join(f"    {line}\n" for line in (f"kv = mx.kv.create({store!r})", *lines))
    return {"tests/test_kvstore_new.py": f"import mxnet as mx\ndef test_new():\n{body}"}


@pytest.mark.parametrize(
    ("change", "lack", "home"),
    [
        (
            edited("Sum(1)", "Sum(2)"),
            "dense test in this change pushes a small key on `local`",
            UNIT,
        ),
        (edited("Threads(1)", "Threads(2)"), "pushes a large key on `local`", UNIT),
        (edited("Rows(1)", "Rows(2)"), "sparse test in this change pushes a row_sparse key", UNIT),
        (edited("Copy(1)", "Copy(2)"), "pulls a key on `local`", UNIT),
        (edited("Peers(", "AllPeers("), "pushes a key on `device`", UNIT),
        (edited("Transmit(", "Post("), "pushes a key on `dist_sync`", DIST),
        (edited("Serve(1)", "Serve(2)"), "runs on `dist_sync`", DIST),
        (edited("n / 2", "n / 3", TREE), "calls `Depth`", "tests/cpp/kvstore/topology_test.cc"),
    ],
)
def test_request_names_the_case_and_the_file(repo, change, lack, home):
    [finding] = repo.findings(change, "untested-change")
    assert lack in finding.message and f"`{home}`" in finding.message


def test_edited_condition_asks_for_the_case_that_it_now_judges_otherwise(repo):
    repo.extend_main({CODEC: ONE_BIT})
    fixed = ONE_BIT.replace("== Kind::kTwo)\n", "!= Kind::kNone)\n")
    [finding] = repo.findings({CODEC: fixed}, "untested-change")
    assert "pushes 1-bit compressed gradients on `dist_sync`" in finding.message


PUSH, PULL = "kv.push(0, mx.nd.ones(2))", "kv.pull(0, out=mx.nd.ones(2))"


@pytest.mark.parametrize(
    ("test", "is_related"),
    [
        (new_test(PUSH, store="dist_sync"), True),
        (new_test("mx.gluon.Trainer({}, 'sgd').step(1)"), True),
        (new_test(PUSH), False),
        (new_test(PULL, store="dist_sync"), False),
        ({"tests/test_kvstore_new.py": "def test_sum():\n    assert sum([1]) == 1\n"}, False),
    ],
)
def test_only_a_test_that_reaches_the_edit_settles_the_request(repo, test, is_related):
    findings = repo.findings(edited("Transmit(", "Post(") | test, "untested-change")
    assert len(findings) == (not is_related)


def test_request_comes_with_a_generated_test(repo):
    change = open_change(repo.path, "main", repo.propose(edited("Transmit(", "Post(")))
    request = ReviewRequest(Depth.STATIC)
    [finding] = review_change(change, Host(CACHE, None), request).report.findings
    assert finding.test.name == "test_dense_push_pull_dist_sync"


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({CODEC: ONE_BIT}, [("unhandled-enumerator", CODEC, 5)]),
        ({CODEC: ONE_BIT.replace("== Kind::kTwo)\n", "!= Kind::kNone)\n")}, []),
        (edited("kTwo }", "kTwo, kLater }", CODEC), []),
        (edited('GetEnv("MXNET_USE_PEERS", 1)', "true"), [("unread-variable", STORES, 16)]),
        (
            edited('GetEnv("MXNET_PLAN_DEPTH", 1)', "1"),
            [("unread-variable", "docs/variables.md", 3)],
        ),
        (edited("{ done(); return; }", "return;"), [("uncompleted-callback", STORES, 31)]),
        (edited("Transmit([", "if (Ready()) Transmit(["), [("uncompleted-callback", STORES, 33)]),
        (edited("done(); return; }", "done(); } else"), []),
    ],
)
def test_faults(repo, change, found):
    findings = [f for f in repo.findings(change) if f.category == "hygiene"]
    assert [(f.rule, f.path, f.line) for f in findings] == found


SERVER, CLIENT = "src/kvstore/server.h", "python/mxnet/kvstore/kvstore.py"
COMMANDS = """\
enum class CommandType {
  kController,
  kSetMultiPrecision,
  kStopServer, kSyncMode,
  kSetGradientCompression, kSetProfilerParams
};
"""
SHIFTED = COMMANDS.replace("kSyncMode,", "kSyncMode, kSyncGlobal,")
LAST_ENTRY = "'kSetProfilerParams': 5"


@pytest.mark.parametrize(
    ("base", "head", "entries", "found"),
    [
        (COMMANDS, COMMANDS.replace("kController,", "kController, kPause,"), "", ("error", SERVER)),
        (COMMANDS, COMMANDS.replace("Precision", "Precision = 0x7"), "", ("error", SERVER)),
        (COMMANDS, COMMANDS.replace("kStopServer,", ""), "", ("warning", SERVER)),
        (COMMANDS, SHIFTED, "", ("warning", SERVER)),
        (COMMANDS, COMMANDS, ", 'kPause': 6", ("warning", CLIENT)),
        (COMMANDS, COMMANDS.replace("Params", "Params, kPause"), ", 'kPause': 6", None),
        (COMMANDS, COMMANDS.replace("Params", "Params, kPause"), "", None),
        (COMMANDS, COMMANDS.replace("kStopServer", "kStop"), "", None),
        (COMMANDS, COMMANDS.replace("kSyncMode", "kSyncMode = kFirst + 3"), "", None),
        (COMMANDS, COMMANDS.replace("  kStop", "#if A\n  kPause,\n#endif\n  kStop"), "", None),
        (SHIFTED, SHIFTED.replace("kSyncGlobal,", "kSyncGlobal, kPause,"), "", None),
        (SHIFTED, SHIFTED.replace("kController,", "kController, kPause,"), "", ("error", SERVER)),
    ],
)
def test_lists_of_commands_must_agree(sample, base, head, entries, found):
    sample.extend_main({SERVER: base})
    client = sample.read("main", CLIENT).replace(LAST_ENTRY, LAST_ENTRY + entries)
    findings = sample.findings({SERVER: head, CLIENT: client}, "command-mismatch")
    assert [(f.level, f.path) for f in findings] == ([found] if found else [])


FORK = {
    "src/kvstore/kvstore.cc": 'void Create() { has("dist"); }',
    "src/kvstore/ring.h": """
        class Ring {
          Ring() { size_ = dmlc::GetEnv("RING_SEGMENTS", 4); Log("RING_IS_READY"); }
          void Push() { Wait(dmlc::GetEnv("RING_PATIENCE", 1), getenv("RING_RETIRED")); }
        };
    """,
    "3rdparty/ps-lite/src/van.cc": """
        void Van::Start() { Use(GetEnv("LANES", 1), Environment::Get()->find("UDP_CHANNEL_NUM")); }
    """,
}


def test_a_forks_variables_are_those_that_its_cpp_reads(sample):
    sample.extend_main(FORK)
    program = """
        os.environ["RING_SEGMENTS"] = "many"  # -> store-variable
        os.environ["RING_SEGMENT"] = "2"  # -> store-variable
        os.environ["UDP_CHANEL_NUM"] = "2"  # -> store-variable
        os.environ["RING_RETIRED"] = "2"  # -> store-variable
        os.environ["UDP_CHANNEL_NUM"] = "2"
        os.environ["LANES"] = "false"
        os.environ["RING_IS_READY"] = "yes"
        os.environ["OMP_NUM_THREADS"] = "all"
        """
    late = """
        kv = mx.kv.create("dist_sync")
        os.environ["RING_SEGMENTS"] = "2"  # -> store-variable
        os.environ["RING_PATIENCE"] = "2"
        kv.init(0, mx.nd.ones(1))
        """
    ring = FORK["src/kvstore/ring.h"].replace(', getenv("RING_RETIRED")', "")
    assert_marked_lines(sample, "api", program, late, **{"src/kvstore/ring.h": ring})
