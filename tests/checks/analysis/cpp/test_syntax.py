import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.cpp.edits import cpp_edits
from checks.analysis.cpp.syntax import CppFile

SOURCE = b"""\
namespace n {
class Ring : public Base<int>, Other {  // Send is below.
  EXPORT int* Send(int a,
                   int b DEFAULT(0));
  ~Ring() { Say("Send " /* and */ "it"); }
};
void Ring::Close() { Send(1); }
}
"""
PIECES = [
    *("void f(", ")", "{", "}", ";", "if (", "a", "delete ", "[this]", "<<", "LOG(INFO)", "class "),
    *('"', "/*", "*/", "//", "\n", "#if ", "#endif", "::", "enum ", "é", "\\"),
]


def native_edits(old, new):
    return cpp_edits(CppFile(old.encode()), CppFile(new.encode()))


def test_outline():
    file = CppFile(SOURCE)
    assert [(f.owner, f.name, list(f.lines), bool(f.body)) for f in file.functions] == [
        ("Ring", "Send", [3, 4], False),
        ("Ring", "~Ring", [5], True),
        ("Ring", "Close", [7], True),
    ]
    assert file.bases == {"Ring": ["Base", "Other"]}
    assert [file.function_at(node).name for node in file.named("Send")] == ["Send", "Close"]
    assert [value for value, _ in file.strings()] == ["Send it"]


@pytest.mark.parametrize(
    ("old", "new", "is_edit"),
    [
        ("if (p_ != nullptr) { delete p_; }", "delete p_;", False),
        ("Run([this, a, b] { Use(a); });", "Run([a] { Use(a); });", False),
        ("if (a) Go(NULL); else Stop();", "if (a) {\nGo(nullptr);\n} else {\nStop();\n}", False),
        ('CHECK(a) << "no " << a;', 'CHECK(a) << "none";', False),
        ("Go();", 'if (verbose_) LOG(INFO) << "a" << b;\nthis->Go();', False),
        ("if (q_) { delete p_; }", "delete p_;", True),
        ("if (p_) { delete p_; Go(); }", "delete p_; Go();", True),
        ("Run([a] { Use(a); });", "Run([&a] { Use(a); });", True),
        ("if (a) Go(); Stop();", "if (a) { Go(); Stop(); }", True),
        ("Go();", 'if (Start()) LOG(INFO) << "a";\nGo();', True),
        ('LOG(INFO) << "a";', 'LOG(FATAL) << "a";', True),
        ("a = b << 1;", "a = b << 2;", True),
        ("\n#pragma omp parallel\nGo();", "Go();", True),
    ],
)
def test_edits_that_can_alter_behaviour(old, new, is_edit):
    edits = native_edits(*(f"void Step() {{ {body} }}" for body in (old, new)))
    assert {edit.where for edit in edits} == ({"Step"} if is_edit else set())


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_keeps_its_lines_and_is_no_edit_of_itself(text):
    file = CppFile(text.encode())
    assert file.without_comments.count("\n") == text.count("\n")
    assert cpp_edits(file, CppFile(text.encode())) == []
    assert all(1 <= e.lines.start <= text.count("\n") + 1 for e in cpp_edits(CppFile(b""), file))


def test_deep_nesting():
    old, new = (f"int f() {{ return {'(' * 5000}{n}{')' * 5000}; }}" for n in (1, 2))
    assert [edit.where for edit in native_edits(old, new)] == ["f"]
