"""Marked C++ is compiled and run, and must do what it did."""

import re
import subprocess

import pytest

from checks.analysis.cpp.spots import FIRST_MARK, MAX_MARKS, changed_native
from checks.model.lines import LineState
from checks.prepare.native.marks import marking, spliced

PATH = "src/kvstore/program.cc"
# Each line with a spot ends with the states of its spots. The program exits with 0.
PROGRAM = """\
#include <cstdlib>
#include <sstream>
#define API
#define LOG(level) std::ostringstream()  // unmeasured
#define TWICE(...) { __VA_ARGS__ } { __VA_ARGS__ }  // unmeasured
#define EACH(i) for (int i = 0; i < 2; ++i)  // unmeasured
namespace gpu { const int kDevMask = 2; }
constexpr int Size(int n) { return n ? 2 : 3; }  // unmeasured unmeasured
struct Store {
  int total = Size(1) ? 0 : 1;
  Store() : total(0) {}  // ran
  void Refuse() {  // exempt
    LOG(FATAL) << "no";  // exempt
    return;  // exempt
  }
  int Unused() {  // unrun
    return 1;  // unrun
  }
};
class API Exported {
 public:
  int kept;
  int Get() { return 0; }  // ran ran
};
int main(int count, char **) {  // ran
  Store store;  // ran
  int sum = Exported().Get(), sized[true ? 1 : 2] = {0};  // ran
  constexpr int fixed = Size(0) ? 1 : 2;  // ran
  if (count > 1) sum = 9; else if (!count) sum = 8; else sum += fixed;  // ran unrun ran unrun ran
  if (count == gpu::kDevMask) {  // ran
    sum = 7;  // elsewhere
  }
  if (count == 5) {  // ran
    throw 1;  // exempt
  }
  if (count == 6) {  // pragma: no cover // ran
    sum = 6;  // no_cover
  }
  const char *name = count ? nullptr : "none";  // ran ran unrun
  switch (count) {  // ran
    case 0:  // unrun
    case 1:  // ran
      sum += name ? 9 : 1;  // ran unrun ran
      break;  // ran
    default:  // exempt
      LOG(FATAL) << count;  // exempt
  }
  TWICE({ sum += 1; });  // ran ran
  EACH(i) { sum += i; }  // ran ran
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 2; ++i)  // ran
    sum += 1;  // ran
#if MXNET_USE_CUDA
  sum = 5;  // elsewhere
#else
  do sum++; while (false);  // ran ran
#endif
  auto later = [&]() {  // ran
    sum = 4;  // unrun
  };
  static_cast<void>(later);  // ran
  return sum + sized[0] + store.total + (__LINE__ - 62) - 8;  // ran
}
"""
_STATES = re.compile(r"// ((?:(?:ran|unrun|exempt|unmeasured|elsewhere|no_cover) ?)+)$")


def marked(empty, text, before=""):
    empty.extend_main({"python/mxnet/__init__.py": "", PATH: before})
    scope = empty.scope({PATH: text})
    found, head = changed_native(scope), scope.change.head
    splices = list(marking(head, [each for each in found if each.takes_mark]))
    return [each.spot for each in found], spliced(head, splices).get(PATH, text.encode())


def test_marks_show_what_ran(empty, tmp_path):
    spots, text = marked(empty, PROGRAM)
    flags = ["-std=c++11", "-fopenmp", "-Wall", "-Wimplicit-fallthrough", "-Werror", "-pedantic"]
    subprocess.run(["c++", *flags, "-xc++", "-", "-o", tmp_path / "run"], input=text, check=True)
    (marks := tmp_path / "marks").write_bytes(bytes(FIRST_MARK + MAX_MARKS))
    (short := tmp_path / "short").write_bytes(b"")
    for environment in ({}, {"KVBOT_MARKS": short}, {"KVBOT_MARKS": marks}):
        subprocess.run([tmp_path / "run"], env=environment, check=True)
    left, states = marks.read_bytes(), {}
    for spot in spots:
        state = LineState.RAN if left[spot.mark] else spot.excuse or LineState.UNRUN
        states.setdefault(spot.lines[0], []).append(state.value)
    lines = enumerate(map(_STATES.search, PROGRAM.split("\n")), 1)
    assert states == {number: found[1].split() for number, found in lines if found}


@pytest.mark.parametrize(
    "body",
    [
        "EACH(i) Here();",
        "#if A\n  if (a)\n#endif\n  Here();",
        "#if A\n#pragma omp atomic\n#endif\n  Here();",
        "#if A\n  if (a) { b(); } else\n#endif\n  Here();",
        "switch (a) { int Here; case 1: break; }",
    ],
)
def test_no_mark_comes_between_a_statement_and_what_governs_it(empty, body):
    _, text = marked(empty, f"void f() {{\n{body}\n}}\n")
    assert not re.search(rb"(?<!\{ )kvbot_mark_\d+\(\d+\); (int )?Here", text)


@pytest.mark.parametrize(
    "function", ["__global__ void f() { g(); }", "__device__ int f() { return a ? 1 : 2; }"]
)
def test_device_code_is_not_measured(empty, function):
    spots, text = marked(empty, function)
    assert ({spot.excuse for spot in spots}, text) == ({LineState.UNMEASURED}, function.encode())


@pytest.mark.parametrize(
    ("body", "conditions"),
    [
        ("if (a && b) { if (!c) x(); else Here(); }", ("a && b", "c")),
        ("if (a == 1) x(); else if (a < b) y(); else Here();", ("a != 1", "!(a < b)")),
        ("switch (req.type) { case kPush: Here(); }", ("req.type == kPush",)),
        ("x = ready() ? 1 : Here();", ("!ready()",)),
    ],
)
def test_conditions_that_reach_a_spot(empty, body, conditions):
    spots, _ = marked(empty, f"void Store::Push() {{ {body} }}")
    assert (spots[-1].function, spots[-1].conditions) == ("Store::Push", conditions)


def test_code_that_only_moved_has_no_spot(empty):
    first, second = "void a() {\n  x();\n}\n", "void b() {\n  y();\n  y();\n}\n"
    spots, _ = marked(empty, second + first + "void c() {\n  x();\n}\n", first + second)
    assert {spot.function for spot in spots} == {"c"}


def test_statements_are_one_block_up_to_a_branch(empty):
    spots, _ = marked(empty, "void f() {\na();\nif (b)\nreturn;\nc();\nd();\n}\n")
    _, a, b, returning, c, d = (spot.block for spot in spots)
    assert a == b and c == d and len({a, returning, c}) == 3
