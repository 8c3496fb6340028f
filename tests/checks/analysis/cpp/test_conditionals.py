import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.cpp.conditionals import Conditionals
from checks.prepare.native.stamps import with_arms_stamped


@pytest.mark.parametrize(
    ("text", "conditions", "needs_cards"),
    [
        ("#if MXNET_USE_CUDA\nHERE\n#endif", ("MXNET_USE_CUDA",), True),
        ("#if MXNET_USE_CUDA\n#else\nHERE\n#endif", ("!MXNET_USE_CUDA",), False),
        ("#if !MXNET_USE_NCCL\n#else\nHERE\n#endif", ("MXNET_USE_NCCL",), True),
        ("#if MXNET_USE_CUDA == 0\nHERE\n#endif", ("MXNET_USE_CUDA == 0",), False),
        (
            "#ifdef __CUDACC__\n# if B // b\nHERE\n#endif\n#endif",
            ("defined(__CUDACC__)", "B"),
            True,
        ),
        ("#if A && \\\n  B\n#elif C /* c\n */\nHERE\n#endif", ("!(A && B)", "C"), False),
        ("#ifndef A_H\n#define A_H\n#ifndef B\nHERE\n#endif\n#endif", ("!defined(B)",), False),
        ("// A.\n#ifndef A_H\n#define A_H\nHERE\n#endif", None, None),
        ("#if A\n#endif\nHERE", None, None),
        ("/*\n#if A\n*/\nHERE\n/*\n#endif\n*/", None, None),
        ('s = R"x(\n#if A\nHERE\n#endif\n)x";', None, None),
        ('#if A\ns = "/*"; c = \'"\';\n#endif\nHERE', None, None),
    ],
)
def test_arm_of_a_line(text, conditions, needs_cards):
    arm = Conditionals(text.encode()).arm_at(text.split("\n").index("HERE") + 1)
    assert (arm and arm.conditions, arm and arm.needs_cards) == (conditions, needs_cards)


PIECES = [
    "#if A",
    "#ifndef A",
    "#define A",
    "#else",
    "#elif",
    "#endif",
    "\n",
    "\\\n",
    "/*",
    "*/",
    '"',
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_keeps_its_lines_when_its_arms_are_stamped(text):
    content = text.encode()
    stamped = with_arms_stamped("a.cc", content, Conditionals(content).arms, aloud=False)
    own = [line for line in stamped.split(b"\n") if not line.startswith((b"#line", b"#define K"))]
    assert b"\n".join(own).startswith(content)
