import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.failures.anchors import Anchors
from checks.model.failures import Failure
from checks.model.phrases import cause_in, printable
from checks.outcomes.native import compiler_error, debugger_stack, fatal_error, native_frames
from tests.support.native import HEADER, PROJECT, RANK, SIZE, edited, with_project

PIECES = [
    "a.cc:1",
    ": error: ",
    "#0 ",
    "[bt] (1) x(",
    "\n",
    "\0",
    "Check failed",
    " received signal ",
]


def places(frames):
    return [(frame.path, frame.line) for frame in frames if frame.line]


@pytest.mark.parametrize(
    ("log", "words", "expected"),
    [
        (
            "x.cc:1:2: warning: unused\ncomm.h: In instantiation of 'int f(T)':\n"
            "rank.cc:4:8:   required from here\ncomm.h:5:16: error: invalid operands\n"
            "other.cc:9:1:   required from here\nmake: *** [Makefile:8: a.o] Error 1\n",
            "invalid operands",
            [("comm.h", 5), ("rank.cc", 4)],
        ),
        (
            "comm.h:5:16: error: invalid\nrank.cc:4:3: note: in function f requested here\n",
            "invalid",
            [("comm.h", 5), ("rank.cc", 4)],
        ),
        ('src/a.cu(12): error: identifier "b" is', 'identifier "b" is', [("src/a.cu", 12)]),
        ("/b/a.cc:3: undefined reference to `f'", "undefined reference to `f'", [("/b/a.cc", 3)]),
    ],
)
def test_compiler_error(log, words, expected):
    error = compiler_error(log)
    assert (error.words, places(error.frames)) == (words, expected)


def test_sanitizers_report_is_kept_from_its_head():
    log = (
        "[1] src/van.cc:3: started\n==7==ERROR: AddressSanitizer: heap-use-after-free on 0x1\n"
        "    #0 0x7f in mxnet::Sum(int) /b/src/comm.h:8:3\n    #1 0x7e in ffi_call (/lib/ffi.so)\n"
        "Shadow bytes around the buggy address:\n" + "  0x0c: fa fa\n" * 40
    )
    error = fatal_error(log)
    assert (error.words, len(error.detail.splitlines())) == (
        "AddressSanitizer: heap-use-after-free",
        3,
    )
    assert places(error.frames) == [("/b/src/comm.h", 8)]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (
            'most recent call last\n File "src/kvstore/./comm.h", line 9\n',
            [(HEADER, 9)],
        ),
        ("[10:00:00] ../src/kvstore/size.cc:2: Check failed: a", [(SIZE, 2)]),
        ("#0 Twice (value=1) at /ci/src/kvstore/comm.h:5\n#1 f () at rank.cc:8", [(RANK, 8)]),
        ("[bt] (1) libmxnet.so(_Z9FirstRankv+0x1) [0x7f]", [(HEADER, 9)]),
        ("#0  MXKVStoreGetGroupSize () from libmxnet.so", [(SIZE, 2)]),
        ("no place at all", [(HEADER, 9), (RANK, 8), (SIZE, 2)]),
    ],
)
def test_failure_is_placed_where_its_error_or_stack_says(empty, said, expected):
    empty.extend_main({"python/mxnet/__init__.py": ""})
    files = edited(HEADER, "Twice(0)", "Twice(1)") | edited(RANK, "+ Offset", "- Offset")
    files[SIZE] = PROJECT[SIZE].replace("= 1;", "= 2;") + "// A remark.\n"
    failure = Failure("test", "error", "signature", native=native_frames(said))
    anchors = Anchors(with_project(empty).scope(files)).candidates(failure, "")
    assert [(anchor.edit.path, anchor.line) for anchor in anchors] == expected


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (
            "make: nvcc: No such file or directory\nmake: *** [Makefile:3: a] Error 127",
            "make: nvcc",
        ),
        ("CMake Error at a.txt:3 (message):\n  No BLAS\n-- Configuring incomplete", "No BLAS"),
        ("  raise OSError(x)\nOSError: libgomp.so.1: cannot open\n\nSee the docs.", "libgomp"),
        ("out of ideas\nninja: build stopped: subcommand failed.", "out of ideas"),
    ],
)
def test_cause_is_not_just_the_last_line(output, cause):
    assert cause in cause_in(output)


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join))
def test_any_output_gives_only_printable_text(log):
    errors = filter(None, (compiler_error(log), fatal_error(log)))
    texts = [debugger_stack(log), *(text for e in errors for text in (e.words, e.detail))]
    texts += [text for frame in native_frames(log) for text in (frame.path, frame.symbol)]
    assert texts == list(map(printable, texts))
