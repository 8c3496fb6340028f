"""A small C++ project. Its library answers for a store's rank and size, and has no other code.

Every other symbol is found in the wheel's library, which it depends on.
"""

import json
import subprocess
import uuid

from checks.change.diff import open_change
from checks.host.machine import Host
from checks.prepare.build import Builder
from checks.prepare.native.proof import prove
from checks.prepare.runtime_choice import RuntimeChoice
from checks.review.request import configure
from checks.sandbox.bubblewrap import find_sandbox
from checks.sandbox.workspace import workspace
from tests.support.sample import CACHE

HEADER, RANK, SIZE = "src/kvstore/comm.h", "src/kvstore/rank.cc", "src/kvstore/size.cc"
KERNEL, RANK_TEST = "src/kvstore/reduce.cu", "tests/test_kvstore_rank.py"
PROJECT = {
    HEADER: """\
#pragma once

template <typename T>
int Twice(T value) {
  return value * 2;
}

inline int FirstRank() {
  return Twice(0);
}
""",
    RANK: """\
#include "./comm.h"

static int Offset(int *rank) {
  return 0;
}

extern "C" int MXKVStoreGetRank(void *store, int *rank) {
  *rank = FirstRank() + Offset(rank);
  return 0;
}
""",
    SIZE: """\
extern "C" int MXKVStoreGetGroupSize(void *store, int *size) {
  *size = 1;
  return 0;
}
""",
    KERNEL: "__global__ void Reduce(float *values) {}\n",
    "Makefile": """\
OBJECTS = $(patsubst %.cc,build/%.o,$(wildcard src/*/*.cc 3rdparty/*/*.cc))

build/libmxnet.so: $(OBJECTS) wheel.so
	c++ -shared $(FLAGS) -o $@ $(OBJECTS) -Wl,--no-as-needed wheel.so

build/%.o: %.cc
	@mkdir -p $(@D)
	c++ -c -fPIC $(DEPENDENCIES) $(FLAGS) -o $@ $<

wheel.so:
	cc -shared -o $@ -Wl,-soname,$(KVBOT_WHEEL)/libmxnet.so -x c /dev/null

DEPENDENCIES ?= -MMD
-include $(OBJECTS:.o=.d)
""",
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.13)
project(small CXX)
add_library(mxnet SHARED src/kvstore/rank.cc src/kvstore/size.cc)
""",
    RANK_TEST: """\
import mxnet


def test_rank():
    store = mxnet.kv.create()
    assert (store.rank, store.num_workers) == (0, 1)
""",
}


def edited(path, old, new):
    assert PROJECT[path].count(old) == 1
    return {path: PROJECT[path].replace(old, new)}


HARMLESS = edited(SIZE, "*size = 1;", "*size = store ? 1 : 2;")
WITH_CUDA = """\
extern "C" int MXKVStoreGetGroupSize(void *store, int *size) {
#if MXNET_USE_CUDA
  *size = Cards();
  Wait();
#else
  *size = 1;
#endif
  return 0;
}
"""
FAULTY = edited(RANK, "  return 0;\n}\n\nextern", "  return 7;\n}\n\nextern")


def with_project(sample, command="make", settings=""):
    """The command is new each time, so that no earlier test's build stands in."""
    sample.configure(f"[build]\ncommand = {json.dumps(f'{command} # {uuid.uuid4()}')}\n{settings}")
    sample.extend_main(PROJECT)
    return sample


def build_by_hand(sample, branch, runtime, parent):
    """Builds a branch as a team's own CI would, in a folder that is named after its commit."""
    folder = parent / sample.resolve(branch)
    sample.git("clone", "--quiet", "--branch", branch, ".", str(folder))
    wheel = f"KVBOT_WHEEL=/kvbot/runtime/{runtime.package}"
    subprocess.run(["make", "--silent", wheel, "FLAGS=-g"], cwd=folder, check=True)
    return folder / "build/libmxnet.so"


def build(sample, head, base="main", operator=None, **host_options):
    """The base's build, the head's, and the proof. No cell is run."""
    scope = configure(open_change(sample.path, base, head), operator)
    host = Host(CACHE, lambda: find_sandbox([], required=True), **host_options)
    scope, interpreter = next(iter(RuntimeChoice(scope, host, lambda: False)))
    with workspace(CACHE / "work") as work:
        builds = Builder(scope, host, interpreter, work).build_both()
    return *builds, prove(scope, *builds)
