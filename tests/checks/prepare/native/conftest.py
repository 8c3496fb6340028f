import pytest


@pytest.fixture
def tree(empty, runtime, sandbox):
    """Enough of MXNet's tree to be built, and too little to be loaded."""
    empty.extend_main({"python/mxnet/__init__.py": ""})
    return empty
