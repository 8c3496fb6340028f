"""Real git repositories for tests, and reviews of them."""

import os
import tempfile
import textwrap
from pathlib import Path

from bot.demo import repository
from bot.demo.remote import Remote
from checks.analysis.subject import Subject
from checks.change.diff import open_change
from checks.host.machine import Host
from checks.review.request import ReviewRequest, configure
from checks.review.static import review_statically
from checks.review.steps import review_change
from checks.runtimes.wheel import ensure_wheel_sources
from checks.sandbox.bubblewrap import find_sandbox

# Kept between test runs, for MXNet's runtime. It is apart from the user's own cache.
CACHE = Path(os.environ.get("KVBOT_TEST_CACHE_DIR") or Path(__file__).parents[2] / ".test-cache")
# Measuring coverage takes several more runs, which only its own tests need.
SETTINGS = f"{repository.SETTINGS}\n[coverage]\nenabled = false\n"
# It changes nothing that runs at import, and no behaviour, but it is code.
UNUSED = "\n\ndef _unused():\n    pass\n"


def dedented(files):
    return {
        path: textwrap.dedent(text).lstrip("\n") if isinstance(text, str) else text
        for path, text in files.items()
    }


class Sample(Remote):
    def extend_main(self, files):
        has_main = self.git("branch", "--list", "main").strip()
        return self.commit("main", dedented(files), "main" if has_main else None)

    def configure(self, text):
        """Adds to the sample's own settings."""
        self.extend_main({".kvbot.toml": f"{textwrap.dedent(text)}\n{SETTINGS}"})

    def measure_coverage(self, text=""):
        self.extend_main({".kvbot.toml": f"{textwrap.dedent(text)}\n{repository.SETTINGS}"})

    def propose(self, files, branch="change", parent="main"):
        return self.commit(branch, dedented(files), parent)

    def push_starting_with(self, *lines):
        added = "".join(f"        {line}\n" for line in lines)
        return {repository.KVSTORE: repository.with_start_of_push(self, added)}

    def harmless_change(self):
        return {repository.KVSTORE: self.read("main", repository.KVSTORE) + UNUSED}

    def scope(self, files):
        return configure(open_change(self.path, "main", self.propose(files)), None)

    def subject(self, files):
        return Subject(self.scope(files), lambda: ensure_wheel_sources(CACHE, "1.9.1", print))

    def static_report(self, head):
        scope = configure(open_change(self.path, "main", head), None)
        return review_statically(scope, Host(CACHE, find_sandbox=None))

    def findings(self, files, *rules):
        found = self.static_report(self.propose(files)).findings
        return [finding for finding in found if not rules or finding.rule in rules]

    def run(self, files, *only, **host_options):
        """A whole review of these files, with real cells."""
        return self.review(self.propose(files), host_options, only=only)

    def review(self, head, host_options=None, **request):
        """A whole review of a commit, as the command line makes it."""
        options = {"cache": CACHE, "find_sandbox": lambda: find_sandbox([], required=False)}
        host = Host(**options | (host_options or {}))
        change = open_change(self.path, "main", head)
        return review_change(change, host, ReviewRequest(**request)).report

    def apply(self, revision, patch, path):
        """The file after `git apply` of the patch at a revision."""
        with tempfile.TemporaryDirectory() as folder:
            self.git("clone", "--quiet", "--branch", revision, ".", folder)
            self.git("-C", folder, "apply", stdin=patch.encode())
            return Path(folder, path).read_bytes()
