"""Sparse and dense arrays sent down each other's paths."""

from collections.abc import Iterator

from checks.analysis.interpreter.arrays import EXACT_IN_FLOAT32
from checks.analysis.interpreter.events import DENSE, StoreEvent, tensors
from checks.model.phrases import code
from checks.rules.questions import Objection, Scene, on, state_rule


def _pull(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    if call.method not in ("pull", "pushpull"):
        return
    ignores, is_remote = call.given.get("ignore_sparse"), call.store.is_distributed
    if ignores is False and is_remote:
        message = "A distributed store raises on `ignore_sparse=False`. Use `row_sparse_pull`."
        yield Objection("not ignored", message)
    is_sparse = any(out.form.stype == "row_sparse" for entry in call.entries for out in entry.outs)
    if is_sparse and (ignores is True or call.method == "pushpull"):
        other = ", or pass `ignore_sparse=False`" if not is_remote else ""
        yield Objection(
            "ignored",
            f"{code(call.method)} into a row_sparse array does nothing. MXNet only logs a warning, "
            "and the array keeps its old values. Use `row_sparse_pull`"
            f"{other if call.method == 'pull' else ' after `push`'}.",
        )


def _push(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    for entry in call.entries if call.method in ("push", "pushpull") else ():
        stypes = {value.form.stype for value in entry.values}
        if "csr" in stypes:
            advice = "Convert it to row_sparse or dense with `tostype`."
            yield Objection("csr", f"A csr array cannot be pushed. {advice}")
        if call.store.is_distributed and call.method == "pushpull" and "row_sparse" in stypes:
            advice = "Use `push`, and then `row_sparse_pull`."
            yield Objection("fused", f"A distributed `pushpull` raises on a sparse array. {advice}")
        held = entry.state and entry.state.stype
        if call.store.is_distributed and {held, *stypes} == {DENSE, "row_sparse"} and held != DENSE:
            yield Objection(
                "other storage",
                f"Key {code(repr(entry.key))} is row_sparse, and this array is dense. The servers "
                "fail on it, or miss the update. Convert it with `tostype`.",
            )


def _rows(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    if call.method != "row_sparse_pull":
        return
    row_ids = tensors(call.given.get("row_ids"))
    for entry in call.entries:
        held = entry.state
        if any(out.form.stype == DENSE for out in entry.outs):
            advice = "Make `out` row_sparse, or use `pull`."
            yield Objection(
                "dense out", f"`row_sparse_pull` cannot write to a dense array. {advice}"
            )
        if held and held.stype == DENSE and not call.store.is_distributed:
            yield Objection(
                "dense key",
                f"Key {code(repr(entry.key))} is dense, so `row_sparse_pull` fails. It is "
                f"initialised on {scene.line(held.made)}. Keep it row_sparse, or use `pull`.",
            )
        rows = held.shape[0] if held and held.shape else 0
        is_part = any((ids.form.size or rows) < rows for ids in row_ids)
        is_held = held and held.alias and any(out.identity is held.alias for out in entry.outs)
        later = scene.calls_after(call, call.store.made)
        if is_part and is_held and next((each.method for each in later), "").endswith("pull"):
            yield Objection(
                "into itself",
                "These rows are pulled into the array that was pushed. The store keeps that very "
                "array, so the pull erases its other rows. Pull into an array of its own.",
            )
        if call.store.is_distributed and len(entry.outs) > 1 and len(row_ids) > 1:
            yield Objection(
                "several",
                "A distributed store raises when one key is pulled with several sets of row ids. "
                "Pull once for each.",
            )
    if any(ids.rounds_integers for ids in row_ids):
        yield Objection(
            "float ids",
            "These row ids are rounded, so the wrong row is pulled. MXNet arrays are float32 by "
            f"default, which is exact only up to {EXACT_IN_FLOAT32:,}. Pass `dtype='int64'`.",
        )


SPARSE_MISUSE = state_rule(
    "sparse-misuse",
    "A sparse array goes down a dense path or the reverse, or row ids lose precision.",
    on(StoreEvent, _pull, _push, _rows),
)
