"""What is concluded without running anything: from edits, from test files and from records."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.demo.repository import KVSTORE
from checks.coverage.catalogue import Catalogue
from checks.coverage.mapping.reach import PossibleUse
from checks.coverage.mapping.touches import EditMapper
from checks.model.behaviours import Behaviour, Data, Family, Trait, Variation
from checks.model.cells import Cell
from checks.mxnet.facts import P3
from checks.mxnet.stores import BUILT_IN
from checks.outcomes.account import RoleAccount, SupervisorAccount
from checks.outcomes.observations import read_seen

BASE = "python/mxnet/kvstore/base.py"
DISTRIBUTED = {"dist_sync", "dist_sync+compression", "dist_device_sync", "dist_async"}
WITH_PUSH = set(BUILT_IN.mapped) - {"p3"}


def touched(sample, files):
    subject = sample.subject(files)
    touches = EditMapper(subject, Catalogue(subject, subject.head))
    behaviours = [behaviour for touch in touches.found for behaviour in touch.behaviours]
    return {b.operation for b in behaviours}, {b.store for b in behaviours}, touches.is_complete


@pytest.mark.parametrize(
    ("condition", "stores"),
    [
        ("priority", WITH_PUSH),
        ("'dist' in self.type and priority", DISTRIBUTED),
        ("self.type == 'device'", {"device", "device+compression", "device+tree"}),
        ("'dist' not in self.type", WITH_PUSH),
        ("not 'dist' in self.type", WITH_PUSH),
        ("'dist' in self.type or priority", WITH_PUSH),
        ("value.stype == 'row_sparse'", set()),
    ],
)
def test_a_condition_narrows_an_edit_only_when_it_must_hold(sample, condition, stores):
    edit = sample.push_starting_with(f"if {condition}:", "    priority = 1")

    assert touched(sample, edit) == ({"push"} if stores else set(), stores, True)


def test_helpers_backends_and_other_methods(sample):
    def edited(path, old):
        text = sample.read("main", path)
        return {path: text.replace(old, f"len([]); {old}", 1)}

    operations, _, _ = touched(sample, edited(BASE, "c_keys = []"))
    assert operations == {"init", "push", "pull", "pushpull", "broadcast"}
    assert touched(sample, edited(BASE, "ctx = value[0]")) == ({"pushpull"}, {"teststore"}, True)
    assert touched(sample, edited(KVSTORE, "is_worker = ")) == (set(), set(), False)


@pytest.mark.parametrize(
    ("text", "options", "store", "expected"),
    [
        ("create('nccl').push", {}, "nccl", True),
        ("create('nccl').push", {}, "local", False),
        ("create('nccl').pull", {}, "nccl", False),
        ("create(name).push", {}, "device", True),
        ("create(name).push", {}, "dist_sync", False),
        ("create('device').push", {}, "device+tree", False),
        ("USETREE; Trainer(kvstore='device')", {}, "device+tree", True),
        ("create('dist_sync').push", {"workers": 2}, "p3", False),
        ("create('dist_sync').push", {"workers": 2, "environment": P3}, "p3", True),
    ],
)
def test_what_an_unwatched_file_might_reach(text, options, store, expected):
    reach = PossibleUse.of(Cell("id", "file", **options), text.encode())

    assert reach.includes(Behaviour("push", store, Data.LARGE)) is expected


@pytest.mark.parametrize(
    ("text", "workers", "trait", "expected"),
    [
        ("dtype='float16'", 0, Trait.FLOAT16, True),
        ("dtype='float16'", 2, Trait.FLOAT16, False),
        ("dtype='float16'", 0, Trait.FLOAT64, False),
        ("Trainer(params)", 0, Trait.OPTIMIZER_STATE, True),
        ("kv.push", 0, Trait.TRAINER, False),
        ("kv.push", 0, Trait.MANY_DEVICES, True),
    ],
)
def test_which_traits_an_unwatched_file_might_reach(text, workers, trait, expected):
    reach = PossibleUse.of(Cell("id", "file", workers=workers), text.encode())

    assert reach.includes(Variation(trait, Family.ONE_PROCESS)) is expected


CALL = {"event": "observed", "test": "t", "operation": "push", "store": "local", "data": "sparse"}
CALL |= {
    "dtype": "float32",
    "devices": 2,
    "size": 6,
    "bound": 100,
    "traits": ["few_devices"],
    "family": "one_process",
}
LINES = [json.dumps(CALL), json.dumps({"event": "sealed", "entries": 1})]
RECORD = "\n".join(LINES) + "\n"


def seen(*records, was_cut_short=False):
    roles = [RoleAccount(f"worker {n}", 0, "", [], "", "", text) for n, text in enumerate(records)]
    return read_seen(SupervisorAccount("exited", 0, 0, roles), was_cut_short)


def test_records_are_merged_across_ranks():
    merged = seen(RECORD, RECORD.replace("push", "init"))

    assert [call.operation for call in merged.observations] == ["push", "init"]


@pytest.mark.parametrize(
    "record", ["", LINES[0], LINES[1], RECORD * 2, RECORD[:-9], RECORD.replace("push", "shove")]
)
def test_one_damaged_record_spoils_a_passed_cell(record):
    assert seen(RECORD, record) is None
    assert len(seen(RECORD, record, was_cut_short=True).observations) == 1


@given(st.integers(0, len(RECORD)), st.integers(0, 40), st.text(max_size=8))
def test_no_damage_reads_as_fewer_calls(start, length, text):
    result = seen(RECORD[:start] + text + RECORD[start + length :])

    assert result is None or len(result.observations) == 1
