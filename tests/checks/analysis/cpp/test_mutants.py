import pytest

from checks.analysis.cpp.mutants import native_mutant_of
from checks.analysis.cpp.spots import changed_native
from checks.prepare.native.marks import spliced

PATH = "src/kvstore/comm.h"


@pytest.mark.parametrize(
    ("statement", "wrong", "what"),
    [
        ("sum[i] += part[i];", "static_cast<void>(part[i]);", "this update removed"),
        ("x = total / workers;", "x = total;", "this division removed"),
        ("Send(2 * size);", "Send(size);", "this multiplication removed"),
        ("return true;", "return false;", "`false` returned here"),
        ("if (a && b) Push();", "if (!(a && b)) Push();", "this condition negated"),
        ("if (a) LOG(INFO) << a;", None, None),
        ("if (size < bigarray_bound_) Push();", None, None),
        ("for (int i = 0; i < n - 1; i += 2) Push();", None, None),
        ("keys.reserve(n * 2);", None, None),
        ('name = prefix + "_push";', None, None),
        ("int *p = *q;", None, None),
    ],
)
def test_mutant_of_a_statement(empty, statement, wrong, what):
    empty.extend_main({"python/mxnet/__init__.py": "", PATH: "bool f() {\n}\n"})
    scope = empty.scope({PATH: f"bool f() {{\n{statement}\n}}\n"})
    mutant = native_mutant_of(changed_native(scope)[0])
    text = mutant and spliced(scope.change.head, [mutant.splice])[PATH].decode().split("\n")[1]
    assert (text, mutant and mutant.what) == (wrong, what)
