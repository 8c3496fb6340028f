"""Small libraries, which stand in for MXNet's."""

import subprocess

import pytest

from checks.prepare.native.mismatch import likely_cause

SHARED = "#include <string>\nnamespace mxnet { int Size(std::string s) { return s.size(); } }\n"
OWN = """
#include <string>
namespace mxnet { int Size(std::string s); }
extern "C" int %s() { return mxnet::Size("a"); }
"""


def compile_library(path, source, abi, *options):
    path.parent.mkdir(exist_ok=True)
    flags = ("-shared", "-fPIC", f"-D_GLIBCXX_USE_CXX11_ABI={abi}", "-Wl,--no-as-needed")
    command = ["g++", *flags, "-xc++", "-", "-o", path, *options]
    subprocess.run(command, input=source, text=True, check=True)


@pytest.mark.parametrize(
    ("abi", "function", "said"),
    [
        (1, "MXKVStoreCreate", "another C++ ABI. Compile with `-D_GLIBCXX_USE_CXX11_ABI=0`."),
        (0, "Other", "exports no `MXKVStoreCreate`"),
        (0, "MXKVStoreCreate", ""),
    ],
)
def test_likely_cause(tmp_path, abi, function, said):
    wheel, build = tmp_path / "wheel", tmp_path / "build"
    compile_library(wheel / "libcore.so", SHARED, 0)
    compile_library(build / "libmxnet.so", OWN % function, abi, f"-L{wheel}", "-lcore")

    cause = likely_cause(build, wheel)

    assert said in cause and bool(cause) == bool(said)
