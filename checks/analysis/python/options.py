"""Reads from a script which values of a command-line option choose between its tests."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from checks.analysis.python.source import is_too_deep, parse_source

_PARSERS = ("parse_args", "parse_known_args")


class ScriptOptions:
    """The options that a script declares to argparse, and what it does with their values."""

    def __init__(self, text: str) -> None:
        tree = parse_source(text.encode(errors="replace")).tree
        self._nodes = list(ast.walk(tree)) if tree and not is_too_deep(tree) else []
        self._assigned: dict[str, list[ast.expr]] = defaultdict(list)
        for node in self._nodes:
            if isinstance(node, ast.Assign):
                first, *_ = getattr(node.targets[0], "elts", None) or node.targets
                self._assigned[ast.unparse(first)].append(node.value)
        functions = {node.name: node for node in self._nodes if isinstance(node, ast.FunctionDef)}
        for name, function in functions.items():
            returns = (node for node in ast.walk(function) if isinstance(node, ast.Return))
            self._assigned[f"{name}()"] = [node.value for node in returns if node.value]
        for call in (node for node in self._nodes if isinstance(node, ast.Call)):
            if called := functions.get(getattr(call.func, "id", "")):
                for parameter, value in zip(called.args.args, call.args, strict=False):
                    self._assigned[parameter.arg].append(value)
        self._parses = any(getattr(node, "attr", "") in _PARSERS for node in self._nodes)
        self._declared = {
            flag.value: {keyword.arg: keyword.value for keyword in node.keywords}
            for node in self._nodes
            if isinstance(node, ast.Call)
            for flag in node.args
            if isinstance(flag, ast.Constant) and str(flag.value).startswith("--")
        }

    def has(self, option: str) -> bool:
        return option in self._declared

    def name_of(self, option: str) -> str:
        """The attribute that holds the option's value."""
        given = self._texts(self._declared.get(option, {}).get("dest"))
        return next(given, option.removeprefix("--").replace("-", "_"))

    def branches(self, option: str) -> dict[str, set[str]]:
        """Each value that the script tests for, with the attributes that its code reads."""
        if not self.has(option):
            return {}
        name, found = self.name_of(option), defaultdict[str, set[str]](set)
        places = (node for node in self._nodes if isinstance(node, ast.expr | ast.stmt))
        for node in sorted(places, key=lambda node: node.lineno):
            for value, code in self._choices_at(node, name):
                parts = (part for statement in code for part in ast.walk(statement))
                found[value] |= {part.attr for part in parts if isinstance(part, ast.Attribute)}
        for value in self._texts(self._declared[option].get("choices")):
            found.setdefault(value, set())
        return dict(found)

    def _choices_at(self, node: ast.AST, name: str) -> Iterator[tuple[str, list[ast.stmt]]]:
        match node:
            case ast.If(test=test, body=body):
                compared = (part for part in ast.walk(test) if isinstance(part, ast.Compare))
                yield from ((v, body) for c in compared for v, _ in self._choices_at(c, name))
            case ast.Compare(left=left, ops=[operator], comparators=[right]):
                # `"gpu" in opt.type` names a part of a value.
                is_mutual = isinstance(operator, ast.Eq | ast.NotEq)
                for one, other in [(left, right), (right, left)][: 1 + is_mutual]:
                    if self._is_option(one, name):
                        yield from ((value, []) for value in self._texts(other))
            case (
                ast.Subscript(value=table, slice=key)
                | ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key, *_])
            ) if self._is_option(key, name):
                yield from ((value, []) for value in self._texts(table))
            case ast.Match(subject=subject, cases=cases) if self._is_option(subject, name):
                for case in cases:
                    values = (
                        p.value for p in ast.walk(case.pattern) if isinstance(p, ast.MatchValue)
                    )
                    yield from ((text, case.body) for v in values for text in self._texts(v))

    def _is_option(self, node: ast.expr, name: str) -> bool:
        """A store has a `type` too, so the attribute must be that of parsed arguments."""
        reads = [m for m in self._meanings(node) if isinstance(m, ast.Attribute) and m.attr == name]
        if not self._parses:
            # Another file parses them, so they are whatever was not made here.
            return any(isinstance(r.value, ast.Name) and not self._meanings(r.value) for r in reads)
        calls = (m for read in reads for m in self._meanings(read.value) if isinstance(m, ast.Call))
        return any(getattr(call.func, "attr", "") in _PARSERS for call in calls)

    def _meanings(self, node: ast.expr) -> list[ast.expr]:
        """What it may stand for, through assignments, arguments and results, in any scope."""
        found, followed = [node], set()
        for value in found:
            is_call = isinstance(value, ast.Call)
            name = getattr(value.func if isinstance(value, ast.Call) else value, "id", "")
            if (key := name + "()" * is_call) not in followed:
                followed.add(key)
                found += self._assigned.get(key, ())
        return [value for value in found if not isinstance(value, ast.Name)]

    def _texts(self, node: ast.expr | None) -> Iterator[str]:
        for value in self._meanings(node) if node else ():
            if isinstance(value, ast.Call) and value.args:
                value = next(iter(self._meanings(value.args[0])), value)
            items = getattr(value, "elts", None) or getattr(value, "keys", None) or [value]
            for item in (m for each in filter(None, items) for m in self._meanings(each)):
                if isinstance(item, ast.Constant) and isinstance(item.value, str):
                    yield item.value
