"""Which changed Python must be shown to run, and what leads to it."""

import ast
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.python.mutants import mutant_of
from checks.analysis.python.places import places_of
from checks.analysis.python.source import parse_source
from checks.analysis.spots import changed_python, changed_spots
from checks.payload import marks

STORE, TRAINER = "python/mxnet/kvstore/kvstore.py", "python/mxnet/gluon/trainer.py"


def scope_of(empty, after, before="", path=STORE):
    empty.extend_main({"python/mxnet/__init__.py": "", path: before})
    return empty.scope({path: after})


def by_line(scope, text):
    lines = textwrap.dedent(text).lstrip("\n").split("\n")
    return [(lines[spot.lines[0] - 1].strip(), spot) for spot in changed_spots(scope)]


EXCUSES = """
import os
try:
    import fast  # -> exempt
except ImportError:  # -> exempt
    fast = None
if sys.version_info[0] < 3:
    text = unicode  # -> exempt

class Store:
    @abstractmethod
    def pull(self):
        return None  # -> exempt

    def push(self, key, value, total):
        if key < 0:  # -> exempt
            said = "bad %d" % key  # -> exempt
            logging.warning(said)  # -> exempt
            raise ValueError(said)  # -> exempt
        if key > 9:
            total += 1
            warnings.warn("large: %d" % total)  # -> exempt
            return
        if self.odd:  # pragma: no cover -> no_cover
            value = 0  # -> no_cover
        else:
            value = 1
        if self.even:
            value = 2
        else:  # pragma: no cover
            value = 3  # -> no_cover
        if value.context.device_type == "gpu":
            value = 4  # -> elsewhere
        else:
            value = 5
        if value.context.device_type != "gpu":
            value = 6
        else:
            value = 7  # -> elsewhere
        if "nccl" in self.type:
            value = 8  # -> elsewhere
        else:
            value = 9
        if self.type == "horovod":
            value = 10  # -> elsewhere
        if self.type in ("device", "nccl") or "gpu" in self.type:
            value = 12
        if self.type not in ("horovod",):
            value = 13
        if not self._warned:  # -> exempt
            logging.warning("once")  # -> exempt
            self._warned = True  # -> exempt
        flushed = self.flush()
        logging.debug(flushed)  # -> exempt
        if sys.platform == "win32":
            value = 14  # -> exempt
        elif key:
            value = 15
        try:
            import lz4
            value = lz4.compress(value)
        except ModuleNotFoundError:  # -> exempt
            pass
        try:
            send(value)
        except KeyError:
            value = 11
"""


def test_only_what_raises_logs_falls_back_or_is_out_of_reach_is_excused(empty):
    found = by_line(scope_of(empty, EXCUSES), EXCUSES)
    wanted = {line: (m := re.search(r"-> (\w+)$", line)) and m[1] for line, _ in found}
    assert {line: spot.excuse for line, spot in found} == wanted
    assert sum(map(bool, wanted.values())) == EXCUSES.count("->")
    assert [spot.backend for _, spot in found if spot.backend] == ["horovod"]
    assert [(line, len(s.lines)) for line, s in found if s.catches == "KeyError"] == [
        ("except KeyError:", 2)
    ]


@pytest.mark.parametrize(
    ("body", "conditions"),
    [
        ("if add:\n    go()", ["add=True"]),
        ("if add:\n    other()\nelse:\n    go()", ["add=False"]),
        ("if key > 3 and not add:\n    go()", ["key > 3", "add=False"]),
        ("if key > 3:\n    other()\nelif key is None:\n    go()", ["key <= 3", "key is None"]),
        ("other() if key in x or y else go()", ["key not in x", "not y"]),
        ("if key:\n    return\ngo()", ["not key"]),
        ("if add:\n    if key <= 9:\n        return\n    go()", ["add=True", "key > 9"]),
        ("if key > LIMIT:\n    go()", ["key > 1 << 10"]),
        ("on = os.getenv('A_B')\nif on:\n    go()", ["os.getenv('A_B')"]),
        ("n = 0\nn += key\nif n:\n    go()", ["n"]),
        ("LIMIT = key\nif LIMIT:\n    go()", ["LIMIT"]),
    ],
)
def test_the_conditions_say_what_a_test_must_do(empty, body, conditions):
    text = f"LIMIT = 1 << 10\ndef push(key, add=False):\n{textwrap.indent(body, '    ')}\n"
    found = changed_python(scope_of(empty, text)).found
    [*_, spot] = (each.spot for each in found if ast.unparse(each.place.node) == "go()")
    assert list(spot.conditions) == conditions


OLD = """
class Store:
    def push(self, key):
        self.check(key)
        send(key, 1)
"""


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (OLD.replace("send(key, 1)", "send(\n            key,  # why\n            1)"), []),
        (OLD.replace("class Store", "class Other(Base)"), ["class Other(Base):"]),
        (OLD.replace("key, 1", "key, True"), ["send(key, True)"]),
        (OLD + "        send(key, 1)\n", ["send(key, 1)"]),
        (OLD.replace("send(", "if key:\n            send("), ["if key:", "send(key, 1)"]),
        (OLD.replace("        self.check", '        """Sends."""\n        self.check'), []),
        (OLD + "    def broken(:\n", []),
    ],
)
def test_code_that_is_only_formatted_or_moved_has_not_changed(empty, after, expected):
    assert [line for line, _ in by_line(scope_of(empty, after, OLD), after)] == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def f(v):\n  a()\n  b()\n  go()\n", "def f(v):\n  go()\n  a()\n  b()\n"),
        ("def f(v):\n    go(v[1:])\n", "def f(v):\n    go(v[:1])\n"),
        (
            "def f(v):\n  for k in v:\n    a()\n    go()\n",
            "def f(v):\n  for k in v:\n    a()\n  go()\n",
        ),
        ("def f(v):\n  go()\n  if v:\n    return\n", "def f(v):\n  if v:\n    return\n  go()\n"),
        (
            "class A:\n  def f():\n    go()\nclass B:\n  def f():\n    pass\n",
            "class A:\n  def f():\n    pass\nclass B:\n  def f():\n    go()\n",
        ),
    ],
)
def test_the_same_words_in_another_place_have_changed(empty, before, after):
    assert any("go(" in line for line, _ in by_line(scope_of(empty, after, before), after))


CLIENT = """
class Trainer:
    def step(self):
        self._init_kvstore()
        scale = 1

    def fit(self, kvstore):
        self.begin(kvstore)
        metric = 1

    def rate(self):
        return 1
"""


def test_of_a_client_only_the_store_paths_count(empty):
    after = CLIENT.replace("scale = 1", "self._scale()").replace("metric = 1", "metric = 2")
    after = after.replace("begin(kvstore)", "begin(kvstore, 2)").replace("return 1", "return 2")
    after += "\n    def _scale(self):\n        return 3\n\n    def other(self):\n        return 4\n"
    found = [line for line, _ in by_line(scope_of(empty, after, CLIENT, TRAINER), after)]
    assert found == ["self._scale()", "self.begin(kvstore, 2)", "def _scale(self):", "return 3"]


@pytest.mark.parametrize("save", [lambda t: t.replace("\n", "\r\n"), lambda t: f"\ufeff{t}"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(empty, save):
    text = "def push(é, a):\n    x = 'é'; a /= 2\n"
    [*_, found] = changed_python(scope_of(empty, save(text))).found
    content = save(text).encode()
    splice = mutant_of(found, content).splice
    assert (found.spot.lines, content[splice.start : splice.stop]) == ((2,), b"a /= 2")


@pytest.mark.parametrize(
    ("line", "mutated"),
    [
        ("out /= n", "pass"),
        ("out = total / n", "out = (total)"),
        ("out = 2 * total", "out = (total)"),
        ("out = value.clip(0, n)", "out = (value)"),
        ("out = nd.clip(value, 0, n)", "out = (value)"),
        ("if n > 1: out = 0", "if not (n > 1): out = 0"),
        ("out = a if n else b / 2", "out = a if not (n) else b / 2"),
        ("self.pull(key, out)", "pass"),
        ("out[:] = value", "pass"),
        ("return out.asnumpy()", "(out.asnumpy()); return"),
        ("out = value.astype(dtype)", None),
        ("name = 'a' + name", None),
        ("out.wait_to_read()", None),
        ("self._check_keys(key)", None),
        ("return True", None),
        ("n = wait(priority=n - 1)", None),
        ("if n: out.wait_to_read()", None),
        ("name = f'{n + 1}'", None),
    ],
)
def test_a_mutant_changes_a_value_or_a_decision(empty, line, mutated):
    text = f"def push(out):\n    {line}\n"
    found = changed_python(scope_of(empty, text, "def push(out):\n    other()\n")).found[0]
    splice = (mutant := mutant_of(found, text.encode())) and mutant.splice
    result = splice and text[: splice.start] + splice.text + text[splice.stop :]
    assert result == (mutated and f"def push(out):\n    {mutated}\n")


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "0", "1", "'t'"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({} if {} else {})", "({} and {})", "(lambda: {})()", "({}, {})"),
                *("[{} for _ in range(a)]", "{{0: {} for _ in range(b)}}", "log({})"),
            ]
        ),
        *[inner] * 3,
    ),
    max_leaves=5,
)


def _blocks(inner):
    forms = [
        "if {0}:\n{1}elif {0}:\n{2}else:\n{1}",
        "for _ in range(a):\n{1}else:\n{2}",
        "try:\n{1}except KeyError:\n{2}finally:\n{1}",
        "def f(x={0}):\n    'Doc.'\n{1}log(f.__doc__)\nf()\n",
        "class C:\n{1}",
        "match {0}:\n case 0:\n{1} case _:\n{2}",
    ]
    indented = inner.map(lambda text: textwrap.indent(text, "    "))
    return st.builds(str.format, st.sampled_from(forms), EXPRESSIONS, indented, indented)


@given(st.recursive(EXPRESSIONS.map("log({})\n".format), _blocks, max_leaves=4))
def test_the_payload_marks_the_places_that_the_bot_means_and_changes_no_result(text):
    def run(tree):
        said, ran = [], {}
        exec(compile(tree, "a.py", "exec"), {"a": 1, "b": 0, "log": said.append, marks._NAME: ran})
        return said, ran

    places = places_of(parse_source(text.encode()))
    theirs = [node for _, _, node in marks.places(ast.parse(text))]
    assert [ast.dump(p.node, include_attributes=True) for p in places] == [
        ast.dump(node, include_attributes=True) for node in theirs
    ]
    spots = {p.number: marks.FIRST_SPOT + p.number for p in places if "Doc" not in ast.dump(p.node)}
    said, ran = run(marks.marked(ast.parse(text), "a.py", spots))
    assert said == run(ast.parse(text))[0]
    for place in (place for place in places if spots.get(place.number) in ran):
        assert all(spots[n] in ran for n in place.context.within if n in spots)
