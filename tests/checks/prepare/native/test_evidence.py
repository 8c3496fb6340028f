import json

from hypothesis import given
from hypothesis import strategies as st

from checks.prepare.native.evidence import parse_database, parse_depfile, parse_ninja_deps
from checks.runtimes.elf import debug_sources, needed_libraries, why_unusable

NAMES = st.text("ab/.$# -", min_size=1, max_size=12)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["directory", "file", "command", "arguments"]), inner)
    ),
)


@given(NAMES, st.lists(NAMES, min_size=1, max_size=5), st.sampled_from([" ", " \\\n ", " \\\r\n"]))
def test_depfile_reads_back_as_a_compiler_writes_it(target, sources, gap):
    def escaped(name):
        return name.replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#")

    text = f"{escaped(target)}: {gap.join(map(escaped, sources))}\n\n{escaped(sources[0])}:\n"
    assert list(parse_depfile(text)) == [(target, sources)]


@given(st.binary(max_size=200))
def test_damaged_ninja_log_gives_only_paths(data):
    for target, sources in parse_ninja_deps(b"# ninjadeps\n\4\0\0\0" + data):
        assert all(isinstance(name, str) for name in (target, *sources))


@given(JSON)
def test_any_json_gives_only_whole_commands(value):
    for *names, arguments in parse_database(json.dumps(value)):
        assert all(isinstance(word, str) for word in (*names, *arguments))


def test_command_is_given_back_without_its_outputs():
    entry = {"directory": "/b", "file": "a.cc", "command": "c++ -MD -MF a.d -I'x y' -o a.o -c a.cc"}
    assert list(parse_database(json.dumps([entry]))) == [
        ("/b", "a.cc", "a.o", ["c++", "-Ix y", "a.cc"])
    ]


@given(st.binary(max_size=120))
def test_damaged_library_is_named_so_and_shows_nothing(tmp_path_factory, data):
    file = tmp_path_factory.getbasetemp() / "damaged.so"
    file.write_bytes(b"\x7fELF\2\1\1" + data)
    assert why_unusable(file)
    assert (needed_libraries(file), debug_sources(file)) == ([], set())
