"""What the probe saw in one run of a cell, read from its untrusted records."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from checks.model.behaviours import Data, Family, Observation, Trait
from checks.model.stored import Stored
from checks.mxnet.facts import OPERATIONS
from checks.outcomes.account import MALFORMED, SupervisorAccount, label

_MAX_STORES = 40


@dataclass(frozen=True)
class ProbeRecord(Stored):
    """The kvstore calls that the probe saw in one attempt at a cell.

    `raised` names the tests in which a kvstore call raised, as a test of errors intends.
    `stood_in` names the stores for which the library made another.
    """

    observations: tuple[Observation, ...] = ()
    raised: tuple[str, ...] = ()
    stood_in: tuple[str, ...] = ()


def read_seen(account: SupervisorAccount, was_cut_short: bool) -> ProbeRecord | None:
    """None when the records cannot be trusted. Roles that were stopped could not seal theirs."""
    records = {role.name: _read(role.probe) for role in account.roles}
    of_testers = [records[role.name] for role in account.testers]
    if not (any if was_cut_short else all)(of_testers):
        return None
    sealed = [record for record in records.values() if record]
    observations = tuple(dict.fromkeys(o for record in sealed for o in record.observations))
    if len({observation.store for observation in observations}) > _MAX_STORES:
        return None
    return ProbeRecord(
        observations,
        tuple(dict.fromkeys(test for record in sealed for test in record.raised)),
        tuple(dict.fromkeys(store for record in sealed for store in record.stood_in)),
    )


def _read(text: str) -> ProbeRecord | None:
    try:
        *entries, seal = map(json.loads, text.splitlines())
        events = {entry["event"] for entry in entries}
        if (seal["event"], seal["entries"]) != ("sealed", len(entries)):
            return None
        if not events <= {"observed", "raised", "stood_in"}:
            return None
        return ProbeRecord(
            tuple(_observation(entry) for entry in entries if entry["event"] == "observed"),
            tuple(label(entry["test"]) for entry in entries if entry["event"] == "raised"),
            tuple(label(entry["store"]) for entry in entries if entry["event"] == "stood_in"),
        )
    except MALFORMED:
        return None


def _observation(entry: Mapping[str, Any]) -> Observation:
    return Observation(
        label(entry["test"]),
        OPERATIONS[OPERATIONS.index(entry["operation"])],
        label(entry["store"]),
        Data(entry["data"]),
        label(entry["dtype"]),
        int(entry["devices"]),
        int(entry["size"]),
        int(entry["bound"]),
        tuple(map(Trait, entry["traits"])),
        Family(entry["family"]),
    )
