"""The repository that the stored databases speak of. Its commits must keep their ids."""

BASE = {
    ".kvbot.toml": '[cells."conformance/*"]\nenabled = false\n',
    "tests/test_kvstore.py": (
        "import time\n\nimport mxnet as mx\n\n\n"
        "def test_pull():\n"
        "    time.sleep(1)\n"
        "    kv, out = mx.kv.create(), mx.nd.zeros(2)\n"
        "    kv.init(0, mx.nd.ones(2))\n"
        "    kv.pull(0, out=out)\n"
        "    assert out.asnumpy().tolist() == [1, 1]\n"
    ),
}
EDITS = {
    "broken": ("out=out", "outs=out"),
    "unapproved": ("zeros(2)", "empty(2)"),
    "in_flight": ("ones(2)", "full(2, 1)"),
}


def commit_all(remote):
    """Gives each pull request's head, by name."""
    remote.commit("main", BASE)
    path = "tests/test_kvstore.py"
    return {
        name: remote.commit(name, {path: BASE[path].replace(*edit)}, "main")
        for name, edit in EDITS.items()
    }


def commit_for_gpus(remote):
    """Like `commit_all`, for the fleet: each pull request also adds a GPU test."""
    remote.commit("main", BASE)
    path, text = "tests/test_kvstore.py", BASE["tests/test_kvstore.py"]
    edits = {"awaiting_gpu": EDITS["unapproved"], "in_flight": EDITS["in_flight"]}
    return {
        name: remote.commit(
            name, {path: text.replace(*edit), "tests/gpu/test_kvstore_gpu.py": text}, "main"
        )
        for name, edit in edits.items()
    }


def commit_for_progress(remote):
    """Each pull request has static errors, a failing cell and a slow one. The base is red."""
    path, slow = "tests/test_kvstore.py", "tests/test_kvstore_awaited.py"
    text = BASE[path].replace("import time\n\n", "").replace("    time.sleep(1)\n", "")
    waits = f"import subprocess\n{text}    subprocess.run(['sleep', '0.75'], check=True)\n"
    settings = f"{BASE['.kvbot.toml']}\n[coverage]\nenabled = false\n"
    red = text.replace("[1, 1]", "[2, 2]")
    remote.commit("main", {".kvbot.toml": settings, path: text, "tests/test_kvstore_old.py": red})
    example = "import mxnet as mx\n\nkv = mx.kv.create()\nkv.init(0, mx.nd.ones(2))\n"
    example += "kv.push(0, mx.nd.ones(2), first=1)\nkv.push(0, mx.nd.ones(2), second=1)\n"
    return {
        name: remote.commit(
            name,
            {
                "example/train.py": example,
                slow: f"# {name}\n{waits}",
                "tests/test_kvstore_wrong.py": f"# {name}\n{red}",
            },
            "main",
        )
        for name in ("rerun", "first_run")
    }
