"""A bare git repository that plays a GitHub repository's part."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

Files = Mapping[str, str | bytes | None]

# The user's own configuration could sign commits or convert line endings.
ENVIRONMENT = {
    "PATH": os.environ.get("PATH", os.defpath),
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}


class Remote:
    """A bare git repository on disk that stands in for one on GitHub."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            path.mkdir(parents=True)
            self.git("init", "--quiet", "--bare", "--initial-branch=main")
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")

    def git(self, *arguments: str, stdin: bytes = b"") -> str:
        command = ["git", "-C", str(self.path), *arguments]
        done = subprocess.run(
            command, input=stdin, env=ENVIRONMENT, stdout=subprocess.PIPE, check=True
        )
        return done.stdout.decode(errors="replace")

    def commit(
        self, branch: str, files: Files, parent: str | None = None, mode: str = "100644"
    ) -> str:
        """Set a branch to a new commit. A file whose content is None is deleted."""
        stream = [
            f"commit refs/heads/{branch}\ncommitter Sample <sample@example.com> 0 +0000\n".encode(),
            _data(branch.encode()),
            f"from {self.resolve(parent)}\n".encode() if parent else b"",
        ]
        for path, content in files.items():
            quoted = '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
            if content is None:
                stream.append(f"D {quoted}\n".encode())
            else:
                stream.append(f"M {mode} inline {quoted}\n".encode())
                stream.append(_data(content.encode() if isinstance(content, str) else content))
        self.git("fast-import", "--quiet", "--force", stdin=b"".join(stream))
        return self.resolve(branch)

    def resolve(self, revision: str) -> str:
        return self.git("rev-parse", "--verify", f"{revision}^{{commit}}").strip()

    def read(self, revision: str, path: str) -> str:
        return self.git("show", f"{revision}:{path}")

    def lines_in_diff(self, base: str, head: str, path: str) -> set[int]:
        """The head's lines that GitHub would show, and so accept a comment on."""
        patch = self.git("-c", "core.quotePath=false", "diff", "--find-renames", f"{base}...{head}")
        for section in re.split(r"^diff --git ", patch, flags=re.MULTILINE):
            if re.search(rf"^\+\+\+ b/{re.escape(path)}\t?$", section, re.MULTILINE):
                hunks = re.findall(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", section, re.MULTILINE)
                return {int(start) + n for start, length in hunks for n in range(int(length or 1))}
        return set()


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
