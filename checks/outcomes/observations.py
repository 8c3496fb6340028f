"""What the probe saw in one run of a cell, read from its untrusted records."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from checks.model.behaviours import Data, Observation, Trait
from checks.model.stored import Stored
from checks.mxnet.facts import OPERATIONS
from checks.outcomes.account import MALFORMED, SupervisorAccount, label

_MAX_STORES = 40


@dataclass(frozen=True)
class ProbeRecord(Stored):
    """The kvstore calls that the probe saw in one attempt at a cell.

    `raised` names the tests in which a kvstore call raised, as a test of errors intends. `unrun`
    holds the statements of each traced file that no role ran, if that is known.
    """

    observations: tuple[Observation, ...] = ()
    raised: tuple[str, ...] = ()
    unrun: Mapping[str, list[int]] | None = None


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
    traced = [record.unrun for record in sealed if record.unrun is not None]
    unrun = {
        path: sorted(set(lines).intersection(*(other.get(path, ()) for other in traced)))
        for path, lines in (traced[0] if traced else {}).items()
    }
    return ProbeRecord(
        observations,
        tuple(dict.fromkeys(test for record in sealed for test in record.raised)),
        unrun if len(traced) == len(sealed if was_cut_short else records) else None,
    )


def _read(text: str) -> ProbeRecord | None:
    try:
        *entries, seal = map(json.loads, text.splitlines())
        events = {entry["event"] for entry in entries}
        if (seal["event"], seal["entries"]) != ("sealed", len(entries)):
            return None
        if not events <= {"observed", "raised"}:
            return None
        unrun = seal["unrun"]
        return ProbeRecord(
            tuple(_observation(entry) for entry in entries if entry["event"] == "observed"),
            tuple(label(entry["test"]) for entry in entries if entry["event"] == "raised"),
            None if unrun is None else {path: list(map(int, n)) for path, n in unrun.items()},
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
    )
