from hypothesis import given
from hypothesis import strategies as st

from checks.runtimes.elf import (
    debug_lines,
    debug_sources,
    has_no_servers,
    needed_libraries,
    why_unusable,
)


@given(st.binary(max_size=120))
def test_damaged_library_is_named_so_and_shows_nothing(tmp_path_factory, data):
    file = tmp_path_factory.getbasetemp() / "damaged.so"
    file.write_bytes(b"\x7fELF\2\1\1" + data)
    assert why_unusable(file)
    assert (needed_libraries(file), debug_sources(file)) == ([], set())
    assert debug_lines(file, bool) == set()


def test_only_a_library_without_distributed_stores_is_taken_for_one(runtime, tmp_path):
    (without := tmp_path / "libmxnet.so").write_bytes(
        b"\0compile with USE_DIST_KVSTORE=1 to use \0"
    )

    assert has_no_servers(without)
    assert not has_no_servers(runtime.root / runtime.library)
