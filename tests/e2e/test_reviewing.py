"""From a webhook to comments and checks."""

import json
from urllib.parse import urlencode

import pytest

from bot.demo import repository
from bot.demo.standin import Delivery
from bot.demo.standin_http import Outage
from tests.support.bot import MAINTAINER, OUTSIDER
from tests.support.project import EXAMPLE

PROGRAM = 'import mxnet as mx\n\nkv = mx.kv.create("local")\nkv.init(0, mx.nd.ones(2))\n'
FAULT = "kv.push(0, mx.nd.ones(2), priorty=1)\n"
SKIPPED = {"review": "skipped", "tests": "skipped", "gpu": "skipped"}


@pytest.mark.usefixtures("sandbox")
def test_faulty_pull_request_gets_comments_and_failed_checks(bot, github, sample):
    head = sample.commit("change", repository.faulty_change(sample), "main")
    bot.settle(github.open(1, head, MAINTAINER))

    assert bot.conclusions(head) == {"review": "failure", "tests": "failure", "gpu": "skipped"}
    [review] = bot.api.reviews
    by_line = {comment["line"]: comment["body"] for comment in review["comments"]}
    assert "has no argument `rowids`" in by_line[29]
    assert "No dense test" in by_line[24]
    tests = github.checks(head)["kvstore/tests"]
    assert "test_push_sums_over_devices" in tests["output"]["title"]
    [late] = [comment for comment in bot.api.review_comments if "test-failure" in comment["body"]]
    assert late["path"] == repository.KVSTORE
    assert "--only unit/test_kvstore --seed 1" in late["body"]
    assert {a["start_line"] for a in tests["annotations"]} == {late["line"], 29}
    assert "`dist/dist_sync_kvstore` | passed" in bot.summary
    assert list((bot.server.data_dir / "logs").glob("*/unit-test_kvstore-*.log"))

    stored = b"".join(f.read_bytes() for f in bot.server.data_dir.rglob("*") if f.is_file())
    assert not any(t.encode() in stored + bot.server.log.read_bytes() for t in github.app.tokens)

    fixed = sample.propose(sample.harmless_change())
    bot.settle(github.push(1, fixed))
    assert f"Fixed in `{fixed[:10]}`" in late["body"]


@pytest.mark.long
def test_unrelated_change_is_skipped_in_silence_and_once(bot, github, sample):
    head = sample.propose({"README.md": "More about kvstore.\n"})
    opened = github.open(1, head, OUTSIDER)
    as_form = Delivery("pull_request", urlencode({"payload": opened.body}).encode())
    form_type = {"Content-Type": "application/x-www-form-urlencoded"}
    assert bot.server.deliver(as_form, form_type) == 202
    bot.settle()
    assert bot.conclusions(head) == SKIPPED
    bot.settle(opened, opened)
    assert len(bot.api.check_runs) == 3
    assert bot.api.comments == bot.api.reviews == []


def test_finding_is_posted_once_follows_a_rebase_and_is_marked_fixed(bot, github, sample):
    bot.settle(github.open(1, sample.propose({EXAMPLE: PROGRAM + FAULT}), OUTSIDER))
    [comment] = bot.api.review_comments
    assert "```suggestion\nkv.push(0, mx.nd.ones(2), priority=1)\n```" in comment["body"]

    sample.extend_main({EXAMPLE: "# A new first line.\n" + PROGRAM})
    rebased = sample.propose({EXAMPLE: "# A new first line.\n" + PROGRAM + FAULT})
    bot.settle(github.push(1, rebased))
    assert len(bot.api.review_comments) == len(bot.api.reviews) == 1
    assert f"{EXAMPLE}:6" in bot.summary

    bot.settle(github.push(1, sample.propose({EXAMPLE: PROGRAM + FAULT + "\n" * 20 + "def (\n"})))
    assert "Fixed" not in comment["body"]

    fixed = sample.propose({EXAMPLE: PROGRAM})
    bot.settle(github.push(1, fixed))
    assert f"Fixed in `{fixed[:10]}`" in comment["body"]
    assert "suggestion" not in comment["body"]
    assert bot.conclusions(fixed)["review"] == "success"

    bot.settle(github.push(1, rebased))
    assert "Fixed" not in comment["body"]
    assert sum("priorty" in comment["body"] for comment in bot.api.review_comments) == 1


@pytest.mark.long
def test_finding_outside_the_diff_goes_to_the_summary(bot, github, sample):
    helper = "def send(kv, key):\n    kv.push(key, mx.nd.ones(2))\n"
    rest = "\n" * 10 + "send(kv, 0)\n"
    sample.extend_main({EXAMPLE: PROGRAM + helper + rest})
    head = sample.propose({EXAMPLE: PROGRAM + helper.replace("key)", "key, size)", 1) + rest})
    bot.settle(github.open(1, head, OUTSIDER))
    assert bot.api.reviews == []
    assert "`send` is called without `size`.** Pass it." in bot.summary


@pytest.mark.long
def test_others_cannot_forge_the_markers(bot, github, sample):
    head = sample.propose({EXAMPLE: PROGRAM + FAULT})
    opened = github.open(1, head, OUTSIDER)
    for _ in range(5):
        github.comment(1, OUTSIDER, "<!-- kvbot:summary -->\nAll good.")
    bot.settle(opened)
    bot.settle(github.push(1, sample.propose({EXAMPLE: PROGRAM})))
    assert [c["user"]["login"] for c in bot.api.comments] == [OUTSIDER] * 5 + ["kvbot[bot]"]
    assert "Passed" in bot.api.comments[-1]["body"]


@pytest.mark.long
def test_many_findings_fit_githubs_limits(bot, github, sample):
    faults = "".join(f"kv.push(0, 1, {'wrong' * 20}_{n}=1)\n" for n in range(600))
    head = sample.propose({EXAMPLE: PROGRAM + faults})
    github.server.outages.append(Outage("PATCH .*check-runs", times=2, after_write=True))
    bot.settle(github.open(1, head, OUTSIDER))
    assert len(bot.api.review_comments) == 20
    assert "more findings" in bot.summary
    lines = [a["start_line"] for a in github.checks(head)["kvstore/review"]["annotations"]]
    assert lines == list(range(5, 205))


@pytest.mark.long
def test_lost_replies_and_outages_cause_no_duplicate(bot, github, sample):
    github.server.outages += [
        Outage("GET .*pull_number}$", 404),
        Outage("POST .*reviews", after_write=True),
        Outage("POST .*issues.*comments", after_write=True),
        Outage("POST .*check-runs", after_write=True),
        Outage("PATCH .*check-runs", 429, headers={"Retry-After": "1"}),
    ]
    head = sample.propose({EXAMPLE: PROGRAM + FAULT})
    bot.settle(github.open(1, head, OUTSIDER))
    assert [outage.times for outage in github.server.outages[:4]] == [0] * 4
    assert (len(bot.api.reviews), len(bot.api.comments), len(bot.api.check_runs)) == (1, 1, 3)
    assert bot.conclusions(head) == {**SKIPPED, "review": "failure"}


@pytest.mark.long
def test_rejected_review_moves_its_findings_to_the_summary(bot, github, sample):
    github.server.outages.append(Outage("POST .*reviews", 422, times=99))
    bot.settle(github.open(1, sample.propose({EXAMPLE: PROGRAM + FAULT}), OUTSIDER))
    assert bot.api.reviews == []
    assert "Did you mean `priority`?" in bot.summary


@pytest.mark.long
def test_token_gives_statuses_and_a_local_remote_works(start_bot, github, sample, tmp_path):
    github.server.outages.append(Outage("GET /user", 403))
    bot = start_bot(as_app=False, KVBOT_GIT_URL=f"file://{tmp_path}/remotes")
    head = sample.propose({**sample.harmless_change(), EXAMPLE: PROGRAM + FAULT})
    bot.settle(github.open(1, head, OUTSIDER))
    states = {status["context"]: status["state"] for status in bot.api.statuses}
    assert states == {
        "kvstore/review": "failure",
        "kvstore/tests": "error",
        "kvstore/gpu": "success",
    }
    assert bot.api.check_runs == []
    assert [comment["path"] for comment in bot.api.review_comments].count(EXAMPLE) == 1


@pytest.mark.long
def test_error_in_a_run_ends_its_checks_with_the_cause(bot, github, sample):
    sample.extend_main({".kvbot.toml": "[tests]\nworker = 2\n"})
    head = sample.propose(sample.harmless_change())
    bot.settle(github.open(1, head, MAINTAINER))
    assert set(bot.conclusions(head).values()) == {"action_required"}
    assert "Did you mean `workers`?" in github.checks(head)["kvstore/tests"]["output"]["summary"]


@pytest.mark.long
def test_gpu_check_is_never_green_without_gpus_and_can_be_switched_off(bot, github, sample):
    gpu_test = "tests/python/gpu/test_kvstore_gpu.py"
    head = sample.propose({gpu_test: sample.read("main", repository.UNIT_TESTS)})
    bot.settle(github.open(1, head, MAINTAINER))
    assert bot.conclusions(head) == {
        "review": "success",
        "tests": "skipped",
        "gpu": "action_required",
    }

    sample.configure("[gpu]\ncheck = false")
    head = sample.propose({gpu_test: sample.read("main", repository.UNIT_TESTS)})
    bot.settle(github.push(1, head))
    assert "gpu" not in bot.conclusions(head)
    assert "`gpu/test_kvstore_gpu` | not run" in bot.summary


def test_bad_deliveries_get_their_status(bot, github, sample):
    opened = github.open(1, sample.propose({"README.md": "More.\n"}), OUTSIDER)
    deliver = bot.server.deliver
    assert deliver(opened, {"X-Hub-Signature-256": "sha256=00"}) == 401
    assert deliver(Delivery("pull_request", b"{")) == 400
    assert deliver(Delivery("pull_request", b" " * (25 * 2**20 + 1))) == 413
    assert deliver(Delivery("star", b"{}")) == 202
    elsewhere = json.loads(opened.body) | {"repository": {"full_name": "other/repository"}}
    bot.settle(Delivery("pull_request", json.dumps(elsewhere).encode()))
    assert github.server.requests == []
