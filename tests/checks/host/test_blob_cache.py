import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from checks.analysis.python import parsed
from checks.change.diff import open_change
from checks.host import blob_cache
from checks.host.blob_cache import BlobCache
from checks.host.machine import Host
from checks.review.request import configure
from checks.review.static import review_statically
from checks.runtimes.retention import prune_cache

FACTS = {"a": b"first fact", "b": b"second fact"}


@pytest.fixture
def file(tmp_path):
    BlobCache(tmp_path).put("words", FACTS)
    [file] = (tmp_path / "blobs").iterdir()
    return file


def test_facts_are_found_by_kind_blob_and_code(tmp_path, file, monkeypatch):
    assert BlobCache(tmp_path).get("words", ["a", "c"]) == {"a": FACTS["a"]}
    assert BlobCache(tmp_path).get("outline", FACTS) == {}
    monkeypatch.setattr(blob_cache, "code_digest", lambda package: "other code")
    assert BlobCache(tmp_path).get("words", FACTS) == {}


@pytest.mark.parametrize(
    ("damage", "left"),
    [
        (lambda content: b"not a database" * 100, {}),
        (lambda content: content[:5000], {}),
        (lambda content: content.replace(b"first", b"wrong"), {"b": FACTS["b"]}),
    ],
    ids=["replaced", "cut", "altered"],
)
def test_damage_is_forgotten_and_mended(tmp_path, file, damage, left):
    file.write_bytes(damage(file.read_bytes()))
    assert BlobCache(tmp_path).get("words", FACTS) == left
    BlobCache(tmp_path).put("words", FACTS)
    assert BlobCache(tmp_path).get("words", FACTS) == FACTS


def test_cache_that_cannot_be_written_is_empty(file):
    BlobCache(file).put("words", FACTS)
    assert BlobCache(file).get("words", FACTS) == {}


def test_writers_at_once_lose_nothing(tmp_path):
    facts = {str(number): b"%d" % number for number in range(16)}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda blob: BlobCache(tmp_path).put("words", {blob: facts[blob]}), facts))
    assert BlobCache(tmp_path).get("words", facts) == facts


def test_it_is_pruned_once_unused(tmp_path, file):
    assert prune_cache(tmp_path, time.time() - 60) == 0
    assert prune_cache(tmp_path, time.time() + 60) == 1
    assert not file.exists()


def test_later_review_finds_the_same_and_parses_no_untouched_file_whole(
    sample, tmp_path, monkeypatch
):
    def findings(path):
        head = sample.propose({path: "import mxnet as mx\nmx.kv.create().pul(0)\n"})
        scope = configure(open_change(sample.path, "main", head), None)
        report = review_statically(scope, Host(tmp_path / "cache", find_sandbox=None))
        return [finding.message for finding in report.findings]

    [message] = findings("first.py")
    monkeypatch.delattr(parsed, "parse_source")
    assert findings("second.py") == [message]
