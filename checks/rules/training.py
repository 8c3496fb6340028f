"""A Trainer or Module used in a way that its store does not allow, or does not follow."""

from collections.abc import Iterator

from checks.analysis.interpreter.events import (
    ChangeEvent,
    Gradients,
    Held,
    SharingEvent,
    TrainingEvent,
)
from checks.model.findings import Level
from checks.model.phrases import code
from checks.rules.questions import Objection, Scene, on, state_rule

_LOCALLY = "Pass `update_on_kvstore=False` to the Trainer."


def _enforces(call: TrainingEvent, words: str) -> bool:
    """Whether the class, as the commit has it, holds the check with these words."""
    return bool(call.definition and words in call.definition.module.source.text)


def _who_updates(scene: Scene, call: TrainingEvent) -> Iterator[Objection]:
    state, store = call.state, call.store
    if call.method != "_init_kvstore":
        return
    is_dense = state.sparse_weights is False and state.sparse_gradients is False
    cause = None
    if state.sparse_weights and state.has_store is False:
        message = "Sparse weights live in a store, so `kvstore=None` raises. Name a store."
        yield Objection("no store", message, state.made)
    elif state.requested is False and state.sparse_weights:
        cause = _enforces(call, "when sparse weights") and "with sparse weights"
    elif state.requested is False and store and store.is_distributed and state.sparse_gradients:
        cause = _enforces(call, "when sparse gradients") and "with sparse gradients on servers"
    elif state.requested is False and store and store.is_async:
        cause = _enforces(call, "async mode") and f"on {code(store.type)}, whose servers update"
    elif state.requested and store and store.can_update is False and is_dense:
        cause = _enforces(call, "is_capable(") and "on a store that cannot run an optimizer"
    elif state.requested and state.has_store is False and is_dense:
        cause = _enforces(call, "update_on_kvstore and not kvstore.is_capable(") and (
            "without a store, and one device gets none"
        )
    if cause:
        message = f"`update_on_kvstore={state.requested}` raises {cause}. Leave the argument out."
        yield Objection("who updates", message, state.made)


def _construction(scene: Scene, call: TrainingEvent) -> Iterator[Objection]:
    number = call.given.get("aggregate_num")
    if call.state.requested and isinstance(number, int) and number > 1:
        if _enforces(call, "aggregate_num > 1"):
            message = "`update_on_kvstore=True` raises when `aggregate_num` is above 1."
            yield Objection("aggregates", f"{message} Drop one of them.")
    if call.given.get("is_taken") and call.state.sparse_weights:
        message = "Sparse weights live in their Trainer's store, so a second Trainer raises."
        yield Objection("second trainer", f"{message} Keep the first one.")


def _order(scene: Scene, call: TrainingEvent) -> Iterator[Objection]:
    state = call.state
    if state.is_module or not state.has_store:
        return
    if call.method in ("allreduce_grads", "update") and state.updates_on_store:
        message = (
            f"{code(call.method)} raises while the store updates the weights, as it does here."
        )
        yield Objection("split step", f"{message} {_LOCALLY}", cause=state.made)
    elif call.method == "update" and state.gradients is Gradients.FRESH:
        if not _pushes_by_itself(scene):
            yield Objection(
                "not reduced",
                "These gradients have not been added up, so each device or worker follows its own "
                "and the weights drift apart. Call `allreduce_grads` between `backward` and "
                "`update`.",
                at_most=Level.WARNING,
            )
    elif call.method in ("step", "allreduce_grads") and state.gradients is Gradients.REDUCED:
        yield Objection(
            "reduced twice",
            "These gradients have been added up already. Doing so again multiplies them by the "
            "number of devices or workers, silently. After `allreduce_grads`, call `update`.",
        )
    elif call.method == "step" and state.gradients is Gradients.APPLIED and state.updates_on_store:
        if call.given.get("ignore_stale_grad") is False:
            yield Objection(
                "stale",
                "No `backward` has run since the last `step`. The store applies the old gradients "
                "again, without the usual error. Call `backward` first.",
                at_most=Level.WARNING,
            )


def _pushes_by_itself(scene: Scene) -> bool:
    """A program may add the gradients up itself, through a store."""
    calls = (each for calls in scene.calls.values() for each in calls)
    return any(each.method in ("push", "pushpull") and not each.caller for each in calls)


def _clipped_early(scene: Scene, call: TrainingEvent) -> Iterator[Objection]:
    state = call.state
    applies = call.method == "step" or (
        call.method == "update" and state.gradients is Gradients.REDUCED
    )
    # Asynchronous servers apply each worker's gradients by themselves.
    is_async = call.store and call.store.is_async
    if applies and state.clipped and state.adds_up and not (is_async or _pushes_by_itself(scene)):
        advice = "Call `allreduce_grads`, then clip each device's copy, then call `update`."
        if state.updates_on_store is not False:
            advice += " That needs `update_on_kvstore=False` on the Trainer."
        yield Objection(
            "clipped early",
            "This clips the gradients before the store adds them up over devices or workers, so "
            f"the sum that {scene.line(call.place)} applies can exceed the limit. {advice}",
            state.clipped,
            at_most=Level.WARNING,
        )


def _shared_optimizer(scene: Scene, sharing: SharingEvent) -> Iterator[Objection]:
    effect = (
        "That one's parameters now get the `lr_mult` and `wd_mult` of this one's."
        if sharing.mixes_multipliers
        else "It counts the steps of both as one, which upsets its schedule or bias correction."
    )
    yield Objection(
        "shared optimizer",
        f"This Trainer takes the optimizer of the one on {scene.line(sharing.first)}, and both "
        f"number their parameters from 0. {effect} Give each Trainer its own optimizer.",
        since=sharing.first,
        at_most=Level.WARNING,
    )


def _on_servers(scene: Scene, call: TrainingEvent) -> Iterator[Objection]:
    state, size = call.state, call.given.get("batch_size")
    if not (call.store and call.store.is_distributed and state.updates_on_store):
        return
    is_other = isinstance(size, int | float) and state.scale not in (None, size)
    if call.method == "step" and is_other and _enforces(call, "change in the `batch_size`"):
        yield Objection(
            "batch size",
            f"This `step` raises. The optimizer went to the servers with a batch size of "
            f"{state.scale}, and this one is {size}. Scale the loss instead, and pass 1.",
        )
    if call.method == "set_data" and state.is_started and _enforces(call, "reset distributed"):
        yield Objection(
            "reset",
            "Setting parameters raises once they are on the servers: a distributed store cannot "
            "be reset. Load them before the Trainer's first `step`.",
        )


def _module_order(scene: Scene, call: TrainingEvent) -> Iterator[Objection]:
    state, asked = call.state, call.given.get("kvstore")
    if not state.is_module:
        return
    if call.method == "init_optimizer" and False in (state.is_bound, state.has_parameters):
        message = "`init_optimizer` fills the store with the parameters, and raises without them."
        yield Objection("too early", f"{message} Call `bind` and `init_params` first.")
    elif call.method != "init_optimizer" and state.is_started is False:
        message = f"{code(call.method)} raises before the Module has its optimizer and store."
        yield Objection("no optimizer", f"{message} Call `init_optimizer` first.")
    elif state.is_started and isinstance(asked, str) and not call.given.get("force_init"):
        is_other = state.has_store is False or (call.store and call.store.type not in (None, asked))
        if is_other and "dist" in asked:
            yield Objection(
                "ignored",
                f"This {code(asked)} store is not used. The Module has its optimizer already, so "
                "MXNet only logs a warning. Give the store to the first `init_optimizer`.",
            )


def _unused_store(scene: Scene, call: TrainingEvent) -> Iterator[Objection]:
    """A distributed store gives the program its rank, and the training never hears of it."""
    is_apart = call.state.has_store is False or (call.store and call.store.type)
    if call.method not in ("step", "update") or not is_apart:
        return
    remote = [calls for calls in scene.calls.values() if calls[0].store.is_distributed]
    if len(remote) == 1 and all(each.method in ("create", "_barrier") for each in remote[0]):
        if not scene.execution.handed_on[made := remote[0][0].store.made]:
            yield Objection(
                "unused store",
                f"This does not use the distributed store of {scene.line(made)}, and nothing else "
                "does, so each worker trains alone. Pass the store as `kvstore`.",
                call.state.made,
                at_most=Level.WARNING,
            )


def _lost_history(scene: Scene, change: ChangeEvent) -> Iterator[Objection]:
    if change.what is Held.HISTORY:
        yield Objection(
            "history",
            "Setting a parameter here makes the Trainer start again with a new store. The old one "
            "holds the optimizer's state, such as momentum, so the next `step` has lost it for "
            f"every parameter. {_LOCALLY}",
            at_most=Level.WARNING,
        )


def _lost(scene: Scene, change: ChangeEvent) -> Iterator[Objection]:
    later = scene.calls_after(change, change.store.made)
    use = next((c for c in later if c.method in ("push", "pushpull", "set_optimizer")), None)
    if use is None or use.method == "set_optimizer":
        return
    if change.what is Held.OPTIMIZER:
        advice = _LOCALLY if change.store.trained else "Call `set_optimizer` again."
        if use.caller and use.caller.is_module:
            advice = "Update on the workers, with `MXNET_UPDATE_ON_KVSTORE=0`."
        yield Objection(
            "optimizer",
            "This change has no effect. The servers update with a copy of the optimizer, made "
            f"when it was sent to them. {advice} For a rate, an `lr_scheduler` does too.",
        )
    elif change.what is Held.MULTIPLIER:
        yield Objection(
            "multiplier",
            "This multiplier has no effect. The optimizer goes to the servers without its "
            f"parameters' `lr_mult` and `wd_mult`. {_LOCALLY}",
        )
    elif change.owner and change.owner.is_module:
        yield Objection(
            "weights",
            "These weights are lost at the next `update`. The store took its own copy in "
            "`init_optimizer`, and writes that back. Set them before `init_optimizer`.",
        )
    else:
        yield Objection(
            "weights",
            "This write is lost at the next `step`. The store updates its own copy of the weights, "
            f"and writes that back. {_LOCALLY}",
            at_most=Level.WARNING,
        )


TRAINING_MISUSE = state_rule(
    "training-misuse",
    "A Trainer or Module gets settings, or calls in an order, that its store does not allow.",
    on(TrainingEvent, _who_updates, _construction, _order, _on_servers, _module_order),
    on(TrainingEvent, _unused_store),
    on(TrainingEvent, _clipped_early),
    on(SharingEvent, _shared_optimizer),
)
LOST_CHANGE = state_rule(
    "lost-change",
    "An optimizer or a weight is changed after the store has taken its own copy.",
    on(ChangeEvent, _lost_history, _lost),
)
