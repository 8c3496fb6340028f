"""Lists, tuples, sets, dicts and strings."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import replace

from checks.analysis.interpreter import expressions
from checks.analysis.interpreter.arrays import NDArray
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import (
    MAX_ITEMS,
    Invocation,
    ListOrSet,
    Many,
    Modelled,
    ProjectObject,
    Table,
    Unknown,
    bounded,
    is_plain,
    model_of,
    present,
)

Content = tuple[object, ...] | Many
_TEXT_METHODS = frozenset(
    {"lower", "upper", "strip", "lstrip", "rstrip", "split", "startswith", "endswith", "replace"}
    | {"format", "join", "find"}
)


def content(machine: Machine, value: object) -> Content | range:
    """What iterating over a value gives."""
    value = present(value)
    if isinstance(value, tuple | range | Many):
        return value
    if isinstance(value, str):
        return tuple(value[:MAX_ITEMS]) if len(value) <= MAX_ITEMS else Many()
    if isinstance(value, ListOrSet):
        items = value.content
        if value.is_set and isinstance(items, tuple) and any(map(_hashes_by_chance, items)):
            # Another process may meet them in any other order, so the second rank does.
            machine.differs_by_rank = True
            return items[::-1] if machine.assumptions.rank else items
        return items
    if isinstance(value, Table) and value.content is not None:
        return tuple(value.content)
    if isinstance(model := model_of(value), Modelled):
        given = model.call(machine, "__iter__", Invocation(machine.frame.node))
        return given if isinstance(given, tuple | Many) else Many(Unknown(inert=True))
    if isinstance(value, ProjectObject):
        machine.escape(value, keeps_containers=True)
    return Many(Unknown(inert=isinstance(value, Unknown) and value.inert))


def listed(machine: Machine, value: object) -> Content:
    items = content(machine, value)
    if isinstance(items, range):
        return tuple(items) if len(items) <= MAX_ITEMS else Many()
    return items


def sample(items: Many, index: int) -> object:
    """The first, the second or a later item. Each is a value of its own."""
    if items.start is not None:
        if isinstance(items.start, int) and index < 2:
            return items.start + index
        return items.start if index == 0 else Unknown(inert=True, after=items.start)
    return _another(items.item, index)


def _another(item: object, index: int) -> object:
    if isinstance(item, tuple):
        return tuple(_another(part, index) for part in item)
    if isinstance(item, Many) and item.start is not None:
        return sample(item, index)
    if isinstance(item, Unknown):
        return Unknown(item.inert, is_text=item.is_text)
    if isinstance(item, NDArray):
        return item.like()
    return item if isinstance(item, Modelled) else Unknown()


def summary(machine: Machine, items: list[object], is_whole: bool, unordered: bool) -> Content:
    """The items themselves, or else one that stands for them all."""
    if is_whole and len(items) <= MAX_ITEMS:
        return tuple(items)
    machine.escape(tuple(items), keeps_containers=True)
    # The last was made in the summary of the loop, so it assumes the least.
    is_uniform = len({type(item) for item in items}) == 1 and not isinstance(items[0], tuple)
    if is_uniform and all(isinstance(item, NDArray) for item in items):
        is_uniform = len({item.form for item in items if isinstance(item, NDArray)}) == 1
    return Many(items[-1] if is_uniform else None, unordered)


def gather(machine: Machine, nodes: Sequence[ast.expr]) -> Content:
    items: list[object] = []
    is_whole = True
    for node in nodes:
        if isinstance(node, ast.Starred):
            more = listed(machine, expressions.evaluate(machine, node.value))
            is_whole &= isinstance(more, tuple)
            items += more if isinstance(more, tuple) else [Unknown()]
        else:
            items.append(expressions.evaluate(machine, node))
    return summary(machine, items, is_whole, False)


def set_of(items: Content) -> ListOrSet:
    if isinstance(items, Many):
        return ListOrSet(Many(items.item, _hashes_by_chance(items.item)), is_set=True)
    if all(is_plain(item) or isinstance(item, Modelled) for item in items):
        return ListOrSet(tuple(dict.fromkeys(items)), is_set=True)
    return ListOrSet(Many(), is_set=True)


def _hashes_by_chance(item: object) -> bool:
    return isinstance(item, str | Modelled) or (isinstance(item, Unknown) and item.is_text)


def table_of(machine: Machine, pairs: Iterable[tuple[object, object, bool]]) -> Table:
    """A dict of keys and values. With its flag set, a pair's value is a dict to unpack."""
    entries: dict[object, object] = {}
    strays = []
    for key, value, is_unpacked in pairs:
        if is_unpacked and isinstance(value, Table) and value.content is not None:
            entries |= value.content
        elif not is_unpacked and is_plain(key):
            entries[key] = value
        else:
            strays.append(value)
    if strays or len(entries) > MAX_ITEMS:
        machine.escape((entries, *strays), keeps_containers=True)
        return Table(None)
    return Table(entries)


def table_from(machine: Machine, source: object) -> Table:
    """What `dict(source)` gives."""
    if isinstance(source, Table):
        return Table(source.content)
    items = listed(machine, source) if isinstance(source, tuple | ListOrSet) else Many()
    pairs = [listed(machine, pair) for pair in items] if isinstance(items, tuple) else [Many()]
    whole = [pair for pair in pairs if isinstance(pair, tuple) and len(pair) == 2]
    if len(whole) < len(pairs):
        machine.escape(source, keeps_containers=True)
        return Table(None)
    return table_of(machine, ((key, value, False) for key, value in whole))


def item(machine: Machine, container: object, key: object, node: ast.AST) -> object:
    container = present(container)
    if isinstance(model := model_of(container), Modelled):
        return model.call(machine, "__getitem__", Invocation(node, (key,)))
    if isinstance(container, Table):
        if container.content is not None and is_plain(key) and key in container.content:
            return container.content[key]
    elif isinstance(container, ListOrSet | tuple | range | str | Many):
        items = container.content if isinstance(container, ListOrSet) else container
        if isinstance(items, Many):
            is_slice = isinstance(key, slice)
            return ListOrSet(Many(items.item)) if is_slice else _another(items.item, 2)
        if isinstance(key, int | slice):
            try:
                found = items[key]
            except (IndexError, TypeError, ValueError):
                return Unknown()
            is_list = isinstance(container, ListOrSet) and isinstance(key, slice)
            return ListOrSet(found) if is_list and isinstance(found, tuple) else found
    machine.escape(container, keeps_containers=True)
    return Unknown(inert=isinstance(container, Unknown) and container.inert)


def set_item(
    machine: Machine, container: object, key: object, value: object, node: ast.AST
) -> None:
    container = present(container)
    if isinstance(model := model_of(container), Modelled):
        model.call(machine, "__setitem__", Invocation(node, (key, value)))
    elif isinstance(container, Table):
        merged = table_of(machine, [(None, container, True), (key, value, False)])
        machine.set(container, "content", merged.content)
    else:
        items = container.content if isinstance(container, ListOrSet) else None
        if isinstance(items, tuple) and isinstance(key, int) and 0 <= key < len(items):
            assert isinstance(container, ListOrSet)
            machine.set(container, "content", (*items[:key], value, *items[key + 1 :]))
        else:
            machine.escape((container, value))


def combine(machine: Machine, left: object, symbol: ast.operator, right: object) -> object:
    """`+` and `*` on lists and tuples."""
    if isinstance(right, ListOrSet) and not isinstance(left, ListOrSet | tuple):
        left, right = right, left
    items = listed(machine, left)
    result: Content = Many()
    if isinstance(symbol, ast.Mult) and isinstance(items, tuple):
        if isinstance(right, int) and len(items) * right <= MAX_ITEMS:
            result = items * max(right, 0) if items else ()
        else:
            result = summary(machine, list(items), False, False)
    elif isinstance(symbol, ast.Add) and isinstance(right, ListOrSet | tuple):
        result = _joined(machine, items, listed(machine, right))
    else:
        machine.escape((left, right), keeps_containers=True)
        if isinstance(left, ListOrSet) and left.is_set:
            return set_of(summary(machine, [_any_item(items)], False, False))
        return Unknown()
    return bounded(result) if isinstance(left, tuple) else ListOrSet(result)


def _any_item(items: Content) -> object:
    return items.item if isinstance(items, Many) else None


def _joined(machine: Machine, first: Content, second: Content) -> Content:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return summary(machine, [*first, *second], True, False)
    machine.escape((first, second), keeps_containers=True)
    return Many(unordered=any(isinstance(s, Many) and s.unordered for s in (first, second)))


def call_method(machine: Machine, receiver: object, name: str, call: Invocation) -> object:
    first = call.get(0, "")
    if isinstance(receiver, str):
        return _text_method(machine, receiver, name, call)
    if isinstance(receiver, ListOrSet):
        if name == "copy":
            return ListOrSet(receiver.content, receiver.is_set)
        if name in ("append", "extend") and not receiver.is_set:
            more = (first,) if name == "append" else listed(machine, first)
            if machine.context.is_unordered:
                more = Many(more, unordered=True)
            machine.set(receiver, "content", _joined(machine, receiver.content, more))
            return None
        if name in ("reverse", "sort") and not call.values:
            items = receiver.content
            machine.set(
                receiver, "content", in_order(items) if name == "sort" else backwards(items)
            )
            return None
    elif isinstance(receiver, Table) and (entries := receiver.content) is not None:
        if name in ("keys", "values", "items"):
            return tuple(getattr(entries, name)())
        if name == "get" and is_plain(first):
            return entries.get(first, call.get(1, "default"))
        if name == "copy":
            return Table(entries)
        if name == "update" and call.complete:
            tables = [receiver, *(table_from(machine, each) for each in call.positional)]
            tables.append(Table(dict(call.keywords.items())))
            merged = table_of(machine, ((None, table, True) for table in tables))
            machine.set(receiver, "content", merged.content)
            return None
    machine.escape((receiver, call.values), keeps_containers=name in ("index", "count", "get"))
    return Unknown()


def in_order(items: Content) -> Content:
    if isinstance(items, Many):
        return replace(items, unordered=False)
    result = expressions.compute(lambda known: tuple(sorted(known)), items)
    return result if isinstance(result, tuple) else Many()


def backwards(items: Content) -> Content:
    return Many(items.item, items.unordered) if isinstance(items, Many) else items[::-1]


def _text_method(machine: Machine, text: str, name: str, call: Invocation) -> object:
    if name not in _TEXT_METHODS or call.keywords or not call.complete:
        return Unknown(inert=True)
    if name == "format" and (expressions.WIDE_FORMAT.search(text) or not is_plain(call.positional)):
        return Unknown(inert=True, is_text=True)
    arguments = [listed(machine, a) if isinstance(a, ListOrSet) else a for a in call.positional]
    result = expressions.compute(getattr(text, name), *arguments)
    return ListOrSet(summary(machine, result, True, False)) if isinstance(result, list) else result
