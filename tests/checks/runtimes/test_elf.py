from hypothesis import given
from hypothesis import strategies as st

from checks.runtimes.elf import debug_lines, debug_sources, needed_libraries, why_unusable


@given(st.binary(max_size=120))
def test_damaged_library_is_named_so_and_shows_nothing(tmp_path_factory, data):
    file = tmp_path_factory.getbasetemp() / "damaged.so"
    file.write_bytes(b"\x7fELF\2\1\1" + data)
    assert why_unusable(file)
    assert (needed_libraries(file), debug_sources(file)) == ([], set())
    assert debug_lines(file, bool) == set()
