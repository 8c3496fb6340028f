"""Which files of a project use MXNet's stores: directly, or through a Trainer, Module or backend.

The word "kvstore" shows nothing there. Many projects have a store of their own, and most training
scripts take a Trainer's default store without naming it.
"""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from checks.analysis.python.syntax import parse_python
from checks.change.commit import MAX_SEARCHED_BYTES, MAX_SOURCE_BYTES, TOO_LARGE, Commit

_HOLDERS = re.compile(
    r"mxnet\.(kv|kvstore|kvstore_server|gluon(\.trainer)?\.Trainer|model\.FeedForward"
    r"|model\._\w*kvstore\w*|(mod|module)(\.\w+)?\.\w*Module"
    r"|gluon\.contrib\.estimator(\.estimator)?\.Estimator)(\..*)?"
    r"|(horovod|byteps)\.mxnet\.(Distributed\w+|broadcast_parameters)"
)
# What may be said of a store, Trainer or Module that some other file made.
_ONLY_ON_A_STORE = {
    *("pushpull", "row_sparse_pull", "set_gradient_compression", "allreduce_grads"),
    *("init_optimizer", "save_optimizer_states", "load_optimizer_states"),
}
_ON_A_STORE = {*_ONLY_ON_A_STORE, "push", "pull", "broadcast", "set_optimizer", "step"}
_KEYWORDS = {"kvstore", "update_on_kvstore", "compression_params"}
_WORDS = re.compile(
    rb"kv|KV|rank|Trainer|Module|FeedForward|Estimator|Distributed|broadcast_parameters|"
    + "|".join(sorted(_ON_A_STORE)).encode()
)
_IMPORTS_MXNET = re.compile(rb"^[ \t]*(?:from|import)\b[^\n#]*\bmxnet\b", re.MULTILINE)
_MAX_HOPS = 2
_ANY_USE = b"import mxnet.kvstore"
# Past this many files, the text alone decides.
_MAX_PARSED = 600


def may_use_a_store(content: bytes) -> bool:
    """A quick test that every user passes."""
    return bool(_WORDS.search(content))


@dataclass(frozen=True)
class _Usage:
    """What one file refers to. `names` are dotted, with the file's imports spelt out.

    `on_parameters` are those of the called `methods` that are called on a parameter. `reads_rank`
    is true if it reads a variable's `rank` as a property, which it is on a store.
    """

    reads_rank: bool
    imports: frozenset[str]
    names: frozenset[str]
    methods: frozenset[str]
    on_parameters: frozenset[str]
    keywords: frozenset[str]

    @property
    def imports_mxnet(self) -> bool:
        return any("mxnet" in name.split(".")[:2] for name in self.imports)

    @property
    def is_direct(self) -> bool:
        if any(map(_HOLDERS.fullmatch, self.names)):
            return True
        is_handed_one = self.methods & _ONLY_ON_A_STORE or self.on_parameters & {"push", "pull"}
        is_told_of_one = self.reads_rank or self.keywords & _KEYWORDS
        return self.imports_mxnet and bool(is_handed_one or is_told_of_one)


class StoreUsers:
    """The users of MXNet's stores among the files of one commit."""

    def __init__(self, commit: Commit) -> None:
        self._commit = commit
        self._contents: dict[str, bytes] = {}
        self._usages: dict[str, _Usage | None] = {}
        self._known: dict[tuple[str, int], bool] = {}

    def includes(self, path: str, content: bytes | None = None) -> bool:
        if content is not None:
            self._contents[path] = content
        return self._is_user(path, _MAX_HOPS)

    def _is_user(self, path: str, hops: int) -> bool:
        if (path, hops) not in self._known:
            self._read([path])
            content = self._contents[path]
            self._known[path, hops] = self._names_a_store(path, content) or (
                hops > 0 and self._uses_through_imports(path, content, hops)
            )
        return self._known[path, hops]

    def _names_a_store(self, path: str, content: bytes) -> bool:
        if b"mxnet" not in content or not may_use_a_store(content):
            return False
        usage = self._usage(path)
        return usage.is_direct if usage else bool(_IMPORTS_MXNET.search(content))

    def _usage(self, path: str) -> _Usage | None:
        if path not in self._usages and len(self._usages) < _MAX_PARSED:
            self._usages[path] = _usage(self._contents[path])
        return self._usages.get(path)

    def _uses_through_imports(self, path: str, content: bytes, hops: int) -> bool:
        is_package = path.endswith("__init__.py")
        usage = self._usage(path) if is_package or may_use_a_store(content) else None
        if usage is None:
            return False
        # As in `from .compat import mx`.
        passed_on = any(
            _HOLDERS.fullmatch(".".join(("mxnet", *parts[start:])))
            for parts in (name.split(".")[:8] for name in usage.names)
            for start in range(2, len(parts))
        )
        hands_on = is_package and hops < _MAX_HOPS
        acts = hands_on or usage.methods & _ON_A_STORE or usage.keywords & _KEYWORDS
        if not (passed_on or acts):
            return False
        own = [other for name in usage.imports for other in self._modules_named(name, path)]
        self._read(own)
        if passed_on and any(_IMPORTS_MXNET.search(self._contents[other]) for other in own):
            return True
        return bool(acts) and any(self._is_user(other, hops - 1) for other in own)

    def _modules_named(self, dotted: str, importer: str) -> Iterator[str]:
        """The files that an import may mean: a module, or the one that has the imported name."""
        parts = dotted.split(".")
        folder = posixpath.dirname(importer)
        for named in (parts, parts[:-1]):
            tail = "/".join(named)
            for stem, path in self._modules.get(named[-1], ()) if named else ():
                root = stem.removesuffix(tail).rstrip("/")
                is_on_path = root in ("", "src", "python") or f"{folder}/".startswith(f"{root}/")
                if f"/{stem}".endswith(f"/{tail}") and is_on_path and path != importer:
                    yield path

    @cached_property
    def _modules(self) -> dict[str, list[tuple[str, str]]]:
        modules = defaultdict(list)
        for path in self._commit.python_files:
            stem = path.removesuffix(".py").removesuffix("/__init__")
            modules[stem.rpartition("/")[2]].append((stem, path))
        return modules

    def _read(self, paths: list[str]) -> None:
        if unread := [path for path in paths if path not in self._contents]:
            for path, content in self._commit.sources(unread, MAX_SEARCHED_BYTES).items():
                # Too large even to search, so it may hold anything.
                self._contents[path] = _ANY_USE if content is TOO_LARGE else content


def _usage(content: bytes) -> _Usage | None:
    """None for a file that is too large or does not parse."""
    try:
        if len(content) > MAX_SOURCE_BYTES:
            return None
        nodes = list(ast.walk(parse_python(content)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    bound: dict[str, set[str]] = defaultdict(set)
    chains: set[tuple[str, ...]] = set()
    imports, methods, keywords = set[str](), set[str](), set[str]()
    for node in nodes:
        if isinstance(node, (ast.Name, ast.Attribute)):
            chains.add(_chain(node))
        elif isinstance(node, ast.Call):
            methods.add(getattr(node.func, "attr", ""))
            keywords.update(keyword.arg or "" for keyword in node.keywords)
        elif isinstance(node, (ast.Import, ast.ImportFrom, ast.Assign)):
            for name, meaning, imported in _bindings(node):
                bound[name].add(meaning)
                imports.add(imported)
    starred = [meaning.removesuffix(".*") for meaning in bound.get("*", ()) if "mxnet" in meaning]
    names = {
        ".".join((meaning, *chain[1:]))
        for chain in filter(None, chains)
        for meaning in bound.get(chain[0]) or [f"{module}.{chain[0]}" for module in starred]
    }
    imports.discard("")
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)} - {"self"}
    on_parameters = {chain[1] for chain in chains if len(chain) == 2 and chain[0] in parameters}
    reads_rank = "rank" not in methods and any(chain[1:] == ("rank",) for chain in chains)
    sets = imports, names | imports, methods, on_parameters, keywords
    return _Usage(reads_rank, *map(frozenset, sets))


def _bindings(node: ast.AST) -> Iterator[tuple[str, str, str]]:
    """Each name that a statement binds, what it then means, and what was imported for it."""
    match node:
        case ast.Import(aliases):
            for alias in aliases:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, alias.name if alias.asname else top, alias.name
        case ast.ImportFrom(module, aliases):
            for alias in aliases:
                dotted = ".".join(filter(None, (module, alias.name)))
                yield alias.asname or alias.name, dotted, dotted
        # As `importorskip` and `import_module` do.
        case ast.Assign([ast.Name(name)], ast.Call(args=[ast.Constant(str(module)), *_])):
            if "mxnet" in module.split(".")[:2]:
                yield name, module, module


def _chain(node: ast.expr) -> tuple[str, ...]:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute) and len(attributes) < 8:
        attributes.insert(0, node.attr)
        node = node.value
    return (node.id, *attributes) if isinstance(node, ast.Name) else ()
