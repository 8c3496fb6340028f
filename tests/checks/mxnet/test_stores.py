import pytest

from checks.mxnet.stores import BUILT_IN


@pytest.mark.parametrize(
    ("name", "store"),
    [
        ("DEVICE", "device"),
        ("unheard", "local"),
        ("horovod", "local"),
        ("dist", "dist_sync"),
        ("dist_sync_device", "dist_device_sync"),
        ("dist_async_device", "dist_async"),
    ],
)
def test_a_store_is_chosen_by_parts_of_its_name(name, store):
    assert BUILT_IN.chosen_by(name).name == store
