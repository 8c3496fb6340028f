"""Ways to make the workers of a distributed store hang, or disagree."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from checks.analysis.file import PythonFile
from checks.analysis.interpreter.events import (
    DefinedIn,
    Entry,
    Place,
    StoreEvent,
    TrainingEvent,
    Updater,
)
from checks.analysis.interpreter.machine import Assumptions
from checks.analysis.interpreter.program import Execution
from checks.model.findings import Level
from checks.model.phrases import code
from checks.mxnet.facts import KEY_CREATING_OPERATIONS
from checks.rules.questions import Objection, Scene, on, state_rule

_PUSHES = ("push", "pushpull")
_STATES = ("save_optimizer_states", "load_optimizer_states")
_ON_SERVERS = "The optimizer's state lives on the servers."
_NUMBERED = "so workers silently get each other's values. Use one sorted order."
# The calls in which workers wait for each other: by store and kind of call, and then by key.
Collectives = dict[tuple[Place | None, str], dict[object, list[StoreEvent]]]


def _ranks_disagree(file: PythonFile, assumptions: Assumptions) -> Iterator[Objection]:
    """Walks the program as rank 0 and as rank 1, and compares what they ask of the servers."""
    if not file.program.walk(assumptions).differs_by_rank:
        return
    first, second = (file.program.walk(replace(assumptions, rank=rank)) for rank in (0, 1))
    others = {execution.entry: execution for execution in second.executions}
    for execution in first.executions if first.is_complete and second.is_complete else ():
        other = others.get(execution.entry)
        if other and not (execution.has_raised or other.has_raised):
            yield from _unmatched(execution, other)
            yield from _unmatched(other, execution)
            yield from _other_keys(execution, other)


def _collectives(execution: Execution) -> Collectives:
    groups: Collectives = {}
    for event in execution.events:
        if not isinstance(event, StoreEvent):
            continue
        store = event.store
        # Code that asks for the rank expects several workers, whatever store it is given.
        if event.method in (*KEY_CREATING_OPERATIONS, "_barrier"):
            kind = "_barrier" if event.method == "_barrier" else "init"
            waits = store.is_distributed or store.type is None
        else:
            kind, waits = "push", event.method in _PUSHES and store.is_distributed
            waits &= not store.is_async
        for entry in (event.entries or (Entry(None, None),)) if waits else ():
            groups.setdefault((store.made, kind), {}).setdefault(entry.key, []).append(event)
    return groups


def _unmatched(execution: Execution, other: Execution) -> Iterator[Objection]:
    """The calls that one rank makes more often than the other, whichever way the tests go."""
    theirs = _collectives(other)
    for (store, kind), by_key in _collectives(execution).items():
        their_keys = theirs.get((store, kind), {})
        if other.handed_on[store] > execution.handed_on[store]:
            continue
        their_places = {event.place for events in their_keys.values() for event in events}
        pairs = [(events, their_keys.get(key, [])) for key, events in by_key.items()]
        if None in by_key or None in their_keys:
            mine, others = (
                [e for es in keys.values() for e in es] for keys in (by_key, their_keys)
            )
            pairs = [(mine, others)]
        elif their_keys.keys() - by_key.keys() and by_key.keys() - their_keys.keys():
            if any(
                event.uncounted or event.context.is_summary
                for es in by_key.values()
                for event in es
            ):
                continue
        for events, matches in pairs:
            own, their = _tally(events), _tally(matches)
            is_counted = not any(event.uncounted for event in (*events, *matches))
            if matches and not (is_counted and own > their):
                continue
            places = {event.place for event in matches}
            for event in [e for e in events if e.place not in places] or events[-1:]:
                if not event.context.expects_error:
                    yield _complain(event, bool(matches), event.place in their_places)


def _tally(events: list[StoreEvent]) -> Counter[object]:
    tally: Counter[object] = Counter()
    for event in events:
        tally[event.context.guards] += event.context.times
    return tally


def _complain(event: StoreEvent, is_matched: bool, is_reached: bool) -> Objection:
    call = "this method" if event.caller else code(event.method)
    waits = "It uses the store, which waits" if event.caller else "It waits"
    if is_reached and not is_matched:
        return Objection(
            f"{event.method}|keys",
            f"Ranks call {call} with different keys. The servers expect the same from every "
            "worker, so the job hangs or mixes the values up. Use the same keys on all of them.",
            event.place,
        )
    start = f"Some ranks call {call} more often" if is_reached else f"Only some ranks call {call}"
    return Objection(
        f"{event.method}|one rank",
        f"{start}. {waits} for every worker, so the job hangs. Make it the same on every rank.",
        event.place,
    )


def _other_keys(execution: Execution, other: Execution) -> Iterator[Objection]:
    """The same keys, numbered in another order or given other shapes."""
    inits = _inits(execution)
    for store, calls in _inits(other).items():
        mine, ahead = inits.get(store, []), set[object]()
        if Counter(e.key for _, e in mine) != Counter(e.key for _, e in calls):
            continue
        for (own, own_entry), (call, entry) in zip(mine, calls, strict=True):
            shapes = {e.values[0].form.size if e.values else None for e in (own_entry, entry)}
            if own.context.guards != call.context.guards:
                break
            if isinstance(entry.key, str) and isinstance(own_entry.key, str):
                if entry.key != own_entry.key and not ahead:
                    yield _string_order(call)
                ahead ^= {entry.key} ^ {own_entry.key}
            if own.order != call.order and set(own.order) == set(call.order):
                yield _parameter_order(call)
            elif entry.key == own_entry.key is not None and len(shapes - {None}) > 1:
                message = f"Ranks give key {code(repr(entry.key))} different shapes."
                advice = "The servers keep rank 0's, so the others fail. Make them agree."
                yield Objection("init|shapes", f"{message} {advice}", call.place)


def _inits(execution: Execution) -> dict[Place | None, list[tuple[StoreEvent, Entry]]]:
    inits: dict[Place | None, list[tuple[StoreEvent, Entry]]] = {}
    for event in execution.events:
        if isinstance(event, StoreEvent) and event.method in KEY_CREATING_OPERATIONS:
            if event.store.is_distributed and not event.context.expects_error:
                inits.setdefault(event.store.made, []).extend((event, e) for e in event.entries)
    return inits


def _string_order(call: StoreEvent) -> Objection:
    message = "Ranks initialise these string keys in different orders. A store numbers them as"
    return Objection("order", f"{message} they come, {_NUMBERED}", call.place)


def _parameter_order(call: StoreEvent) -> Objection:
    message = "Ranks list these parameters in different orders. A Trainer numbers them as"
    return Objection("order", f"{message} they come, {_NUMBERED}", call.caller_made)


def _unordered(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    """Keys that come from a set whose members are not known."""
    is_init = call.method in KEY_CREATING_OPERATIONS
    if is_init and call.store.is_distributed and call.order == (None,):
        yield _parameter_order(call) if call.caller else _string_order(call)


def _updater(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    store = call.store
    if call.method in _PUSHES and store.is_async and store.updater is Updater.NONE:
        advice = "Let the store update." if call.caller else "Call `set_optimizer` first."
        if not (call.caller and call.caller.requested is False):
            yield Objection(
                "no optimizer",
                "`dist_async` needs an optimizer before a push. Without one the server fails and "
                f"the worker hangs. {advice}",
            )
    if call.method == "_set_updater" and store.is_distributed:
        if any(later.method in _PUSHES for later in scene.calls_after(call, store.made)):
            yield Objection(
                "on worker",
                "This updater never runs. A distributed store updates on its servers, and the "
                "function stays on the worker. Send them an optimizer with `set_optimizer`.",
            )
    for entry in call.entries if call.method in _PUSHES and store.trained else ():
        if entry.state and entry.state.made and not entry.state.owner:
            yield Objection(
                "optimised",
                f"This value is taken for a gradient. The Trainer or Module of "
                f"{scene.line(store.trained)} gave the store its optimizer, which runs on every "
                "key. Update on the workers, with `update_on_kvstore=False`.",
                at_most=Level.WARNING,
            )


def _optimizer(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    if call.method != "set_optimizer" or not call.store.is_distributed:
        return
    if call.store.p3:
        yield Objection(
            "p3",
            f"The p3 store cannot run an optimizer. It is selected on {scene.line(call.store.p3)}, "
            "and the values then come out wrong, silently. Update on the workers instead.",
        )
    if call.origin in (DefinedIn.SCRIPT, DefinedIn.FUNCTION):
        cause = (
            "They start in `import mxnet`, before this script defines it or its scheduler"
            if call.origin is DefinedIn.SCRIPT
            else "It holds a lambda or something defined in a function, which cannot be pickled"
        )
        yield Objection(
            "pickle",
            f"The servers cannot load this optimizer. {cause}. Move that to a module that they "
            "can import, or update on the workers.",
            None if call.caller and call.caller.is_module else call.caller_made,
        )


def _states(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    store, method = call.store, code(call.method)
    if call.method in _STATES and store.is_distributed and store.updater is not Updater.FUNCTION:
        advice = "Update on the workers to checkpoint it."
        yield Objection("states", f"{method} fails on a distributed store. {_ON_SERVERS} {advice}")
    elif call.method in _STATES and store.updater is Updater.NONE:
        message = f"{method} fails on a store with no optimizer. Call `set_optimizer` first."
        yield Objection("states", message)


def _training_states(scene: Scene, call: TrainingEvent) -> Iterator[Objection]:
    is_remote = call.store and call.store.is_distributed and call.state.updates_on_store
    if is_remote and call.method in (*_STATES, "save_states", "load_states"):
        switch = "MXNET_UPDATE_ON_KVSTORE=0" if call.state.is_module else "update_on_kvstore=False"
        yield Objection(
            f"{call.method}|states",
            f"The optimizer's states cannot be saved or loaded here, and MXNet raises. "
            f"{_ON_SERVERS} Update on the workers, with {code(switch)}.",
        )


RANK_MISMATCH = state_rule(
    "rank-mismatch",
    "Only some ranks make a call that all must make, or they order their keys differently.",
    on(StoreEvent, _unordered),
    _ranks_disagree,
)
OPTIMIZER_MISUSE = state_rule(
    "optimizer-misuse",
    "A store lacks the optimizer that it needs, or is given one that it cannot run.",
    on(StoreEvent, _updater, _optimizer, _states),
    on(TrainingEvent, _training_states),
)
