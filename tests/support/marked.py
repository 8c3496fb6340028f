"""Programs in which each line that must be reported ends in `# -> rule`."""

import re
import textwrap

PREAMBLE = "import os, time, unittest\nimport mxnet as mx\nimport numpy as np\nimport pytest\n"


def assert_marked_lines(repo, category, *programs, folder="example/", preamble=PREAMBLE, **files):
    """Exactly the marked lines get a finding of the category. Each program is a file of its own."""
    texts = {
        f"{folder}kvstore_{n}.py": preamble + textwrap.dedent(p) for n, p in enumerate(programs)
    }
    found = [
        f for f in repo.findings(texts | files) if f.category == category and f.level != "note"
    ]
    expected = {
        (path, line.strip(), mark[1])
        for path, text in texts.items()
        for line in text.splitlines()
        if (mark := re.search(r"# -> ([\w-]+)$", line))
    }
    seen = {(f.path, texts[f.path].splitlines()[f.line - 1].strip(), f.rule) for f in found}
    assert seen == expected, f"missed: {expected - seen}\nunexpected: {seen - expected}"
