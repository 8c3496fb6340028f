import subprocess

from elftools.elf.elffile import ELFFile
from hypothesis import given
from hypothesis import strategies as st

from checks.runtimes.elf import (
    debug_lines,
    debug_sources,
    drop_executable_stack,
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


def test_library_stops_asking_for_an_executable_stack_and_its_links_are_left_alone(tmp_path):
    def flags(path):
        with path.open("rb") as file:
            return [stack["p_flags"] for stack in ELFFile(file).iter_segments("PT_GNU_STACK")]

    library, link = tmp_path / "libold.so", tmp_path / "in-the-installers-cache"
    command = ["cc", "-shared", "-Wl,-z,execstack", "-o", library, "-x", "c", "-"]
    subprocess.run(command, input=b"int one(void) { return 1; }", check=True)
    link.hardlink_to(library)
    drop_executable_stack(library)
    assert (flags(library), flags(link), why_unusable(library)) == ([6], [7], "")
