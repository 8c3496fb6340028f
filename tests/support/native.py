"""A build command that makes a small library on top of the wheel's."""

SOURCE = "src/kvstore/rank.c"
WHEEL = "/kvbot/runtime/lib/python3.11/site-packages/mxnet"
# Symbols that the small library lacks are found in the wheel's, which it depends on.
BUILD = f"""
mkdir build
touch "$CCACHE_DIR/written" || true
cc -shared -o wheel.so -Wl,-soname,{WHEEL}/libmxnet.so -x c /dev/null
cc -shared -fPIC -o build/libmxnet.so {SOURCE} -Wl,--no-as-needed wheel.so
"""
