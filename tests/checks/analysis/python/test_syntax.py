import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from checks.analysis.python.syntax import parse_python


def test_threads_that_are_switched_in_the_middle_of_a_parse_all_get_their_tree():
    def switch(phase, details):
        time.sleep(0)

    def parse(depth):
        return parse(depth - 1) if depth else len(parse_python("f(g([1, 2]))\n" * 2000).body)

    interval = sys.getswitchinterval()
    gc.callbacks.append(switch)
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(parse, range(12))) == [2000] * 12
    finally:
        gc.callbacks.remove(switch)
        sys.setswitchinterval(interval)
