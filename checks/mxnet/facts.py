"""The facts about MXNet that cannot be read from the commit under review.

The payload cannot import this module, so its job carries those that it needs.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class SizeBound:
    """An environment variable that sets the size from which a store treats an array as large.

    The size is in elements. A tree may have renamed the variable, so it is recognised by `home`,
    which is part of the name of the C++ file that reads it.
    """

    variable: str
    default: int
    home: str


SIZE_BOUNDS = {
    "plain": SizeBound("MXNET_KVSTORE_BIGARRAY_BOUND", 1_000_000, "comm.h"),
    "tree": SizeBound("MXNET_KVSTORE_TREE_ARRAY_BOUND", 10_000_000, "tree"),
    "p3": SizeBound("MXNET_KVSTORE_SLICE_THRESHOLD", 40_000, "p3"),
}
USE_TREE = "MXNET_KVSTORE_USETREE"
VARIABLE_PREFIX = "MXNET_KVSTORE_"
# The CPU wheel compiles tree reduction out, and with it the names of its variables.
GPU_ONLY_PREFIX = f"{VARIABLE_PREFIX}TREE_"
INTEGER_VARIABLE_SUFFIXES = ("_BOUND", "_THRESHOLD", "_NTHREADS", "_USETREE", "_SERIAL_PUSH")

LIBRARY_NAME = "libmxnet.so"
# At import, these give the operators of `mx.np` their signatures and numpy's dispatch. They raise
# if the library lacks one that they list, which any other release's may. kvstore uses neither.
NUMPY_REGISTRIES = ("numpy_op_signature.py", "numpy_dispatch_protocol.py")
# In August 2020, these took the names without `Ex`, and kept their arguments.
RENAMED_ENTRY_POINTS = (
    *("MXImperativeInvokeEx", "MXNDArrayCreateEx", "MXNDArrayCreateEx64", "MXNDArrayGetShapeEx"),
    *("MXNDArrayGetShapeEx64", "MXNDArrayCreateFromSharedMemEx", "MXNDArrayFromDLPackEx"),
    *("MXSymbolInferShapeEx", "MXSymbolInferShapePartialEx", "MXAggregateProfileStatsPrintEx"),
)
C_API_HEADER = "include/mxnet/c_api.h"
NATIVE_CLASS, BASE_CLASS = "KVStore", "KVStoreBase"

WRITES = ("init", "push")
READS = ("pull", "pushpull", "broadcast", "row_sparse_pull")
OPERATIONS = (*WRITES, *READS)
KEY_CREATING_OPERATIONS = ("init", "broadcast")
SENDING_OPERATIONS = ("push", "pushpull", "broadcast")
BACKEND_OPERATIONS = ("pushpull", "broadcast")
SPARSE_OPERATIONS = ("init", "push", "row_sparse_pull")

OPERATION_METHODS = {
    **{"Push": "push", "Pull": "pull", "Init": "init", "PushPull": "pushpull"},
    **{"Broadcast": "broadcast", "PullRowSparse": "row_sparse_pull"},
}
P3 = (("DMLC_PS_VAN_TYPE", "p3"), ("DMLC_PS_WATER_MARK", "10"))
# With one worker, BytePS starts no server.
LONE_BYTEPS_WORKER = (
    *(("DMLC_ROLE", "worker"), ("DMLC_WORKER_ID", "0"), ("DMLC_NUM_WORKER", "1")),
    *(("DMLC_NUM_SERVER", "0"), ("BYTEPS_LOCAL_RANK", "0"), ("BYTEPS_LOCAL_SIZE", "1")),
)

SPARSE_WORDS = re.compile(r"sparse|rsp|row_?id|csr", re.IGNORECASE)
RANDOM_ARRAY_MAKERS = ("uniform", "normal", "random_uniform", "random_normal")
SPARSE_ARRAY_MAKERS = {"row_sparse_array": "row_sparse", "csr_matrix": "csr"}
COPYING_METHODS = ("copy", "copyto", "as_in_context", "as_in_ctx", "detach")
# Operations return at once, so a rank blocks in whichever of these first needs the result.
WAITING_CALLS = ("asnumpy", "wait_to_read", "waitall", "asscalar", "item")
# MXNet's wheels count elements in 32 bits.
MAX_ELEMENTS = 2**31 - 1

GPU_COUNT_BY_FILE = {"device.py": "mx.device.num_gpus()", "context.py": "mx.context.num_gpus()"}
# The sources of kvstore whose code only GPUs reach, besides CUDA's own.
CARD_SOURCES = ("comm_tree.h", "gpu_topology.h", "kvstore_nccl.h")
