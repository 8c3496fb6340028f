import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.python.options import ScriptOptions

START = """\
import argparse
parser = argparse.ArgumentParser()
parser.add_argument('--type')
opt = parser.parse_args()
"""


@pytest.mark.parametrize(
    "code",
    [
        "if opt.type == 'a': f()\nelif opt.type == 'b': g()",
        "if opt.type in ('a', 'b'): f()",
        "if 'a' == opt.type or opt.type == 'b': f()",
        "if opt.type not in ['a', 'b']: raise SystemExit",
        "kind = opt.type\nif kind in {'a', 'b'}: f()",
        "A = 'a'\nKINDS = (A, 'b')\nif opt.type in KINDS: f()",
        "{'a': f, 'b': g}[opt.type]()",
        "TESTS = {'a': f, 'b': g}\nTESTS.get(opt.type)()",
        "match opt.type:\n    case 'a' | 'b': f()",
        "parser.add_argument('--type', choices=['a', 'b'])",
        "print 'old'\nif opt.type in ('a', 'b'): f()",
        "def main(args):\n    if args.type in ('a', 'b'): f()\nmain(opt)",
        "def read(): return parser.parse_args()\nargs = read()\nif args.type in ('a', 'b'): f()",
        "def f(kv): assert kv.type == 'dist_sync'\nif opt.type in ('a', 'b'): f(make())",
        "if opt.type in ('a', 'b') and 'gpu' in opt.type: f()",
        "kv = mx.kv.create()\nif kv.type == 'local' and opt.type in ('a', 'b'): f()",
        "# opt.type == 'c'\nif opt.type in ('a', 'b'): print(\"opt.type == 'd'\")",
    ],
)
def test_values_are_found_however_they_are_tested(code):
    assert list(ScriptOptions(f"{START}{code}\n").branches("--type")) == ["a", "b"]


PIECES = [
    "opt.type",
    "x",
    " = ",
    " == ",
    " in ",
    "'a'",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ":",
    ",",
    "\n",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12))
def test_any_text_gives_only_texts(pieces):
    found = ScriptOptions(START + "".join(pieces)).branches("--type")
    assert all(isinstance(value, str) for value in found)
