import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.model.lines import LineState, Spot
from checks.plan.aims import aims_at


def aims(*conditions, excuse=None, **arguments):
    spot = Spot("a.py", (1,), 1, "push", conditions=conditions, excuse=excuse)
    added = {("push", name): ast.parse(text).body[0].value for name, text in arguments.items()}
    return aims_at([spot], added)


@pytest.mark.parametrize(
    ("condition", "trait", "value"),
    [
        ("value.dtype == np.int64", "dtype", "int64"),
        ("src.dtype() == mshadow::kUint8", "dtype", "uint8"),
        ("value.dtype != out.dtype", "dtype", "int32"),
        ("value.size > 1 << 12", "shape", (4097,)),
        ("value.size == 64 * 64", "shape", (4096,)),
        ("nbytes >= 2 ** 20", "shape", (2**18 + 1,)),
        ("value.ndim == 6", "shape", (2,) * 6),
        ("len(value) > 4", "devices", 5),
        ("len(key) >= 100", "keys", 100),
        ("key > 65535", "key", 65536),
        ("key.endswith('_bias')", "key", "_bias"),
        ("priority < -5", "push.priority", -6),
        ("os.getenv('MY_MODE') == 'fast'", "MY_MODE", "fast"),
    ],
)
def test_what_a_condition_mentions_is_tried(condition, trait, value):
    assert value in aims(condition).choices[trait]


@pytest.mark.parametrize(
    ("condition", "stores"),
    [
        ("key", []),
        ("self.type == 'device'", ["device"]),
        ("self.num_workers > 1", ["dist_sync"]),
        ("'async' in self.type", ["dist_async"]),
    ],
)
def test_the_stores_that_are_searched(condition, stores):
    assert aims(condition).stores == ["local", *stores]


def test_only_what_is_new_has_no_model():
    found = aims("os.getenv('A_B')", "os.getenv('MXNET_KVSTORE_BIGARRAY_BOUND')", add="False")
    assert found.unmodelled == ["A_B", "push.add"] and found.choices["push.add"] == [True]


def test_a_size_bound_is_only_given_sizes():
    assert all(int(n) > 0 for n in aims("size > int(os.getenv('A_BOUND', 0))").choices["A_BOUND"])


def test_input_that_the_change_refuses_is_not_sought():
    assert not aims("value.dtype == 'int64'", excuse=LineState.EXEMPT).choices


PIECES = ["size", "key", "len(", "ndim", "'A_B'", "'x'", " ** ", " << ", "*", "-", ".", "e", " "]


@given(st.lists(st.sampled_from(PIECES) | st.integers(0).map(str) | st.text(max_size=3)))
def test_any_condition_gives_a_short_list(pieces):
    assert len(json.dumps(json.loads(aims("".join(pieces), x="None").text))) < 5000
