"""The manual agrees with the code, and its links lead somewhere."""

import re
import subprocess
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from bot.web import metrics
from checks.config import Config
from checks.rules.registry import HELP, RULES
from checks.verdict.document import FIELDS
from docs import generate

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "tests/checks/rules/examples.md",
    *MANUAL,
]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def links(page):
    for block in MarkdownIt().enable("table").parse(page.read_text()):
        for token in block.children or ():
            if address := token.attrs.get("href") or token.attrs.get("src"):
                yield address


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = MarkdownIt().parse(page.read_text())
    headings = (tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_generated_parts_are_current(page):
    assert page.read_text() == generate.renewed(page.read_text()), "Run `./dev docs`."


def test_each_generated_part_is_shown_once():
    shown = re.findall(r"<!-- generated: (\S+) -->", "".join(page.read_text() for page in MANUAL))
    assert sorted(shown) == sorted(generate.PARTS)


def test_a_stale_part_is_rewritten_and_the_rest_is_kept():
    page = "Before.\n<!-- generated: settings -->\n{}\n<!-- end -->\nAfter.\n"
    assert generate.renewed(page.format("Stale.")) == page.format(generate.settings())


@every_page
def test_links_resolve(page):
    for address in links(page):
        if "://" not in address:
            path, _, anchor = address.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), address
            assert not anchor or anchor in anchors(target), address


def test_the_readme_links_to_every_page():
    assert set(MANUAL) <= {ROOT / address for address in links(ROOT / "README.md")}


def test_pages_that_the_source_names_exist():
    places = ["bot", "checks", "benchmarks", "compose.yaml", "Dockerfile", "pyproject.toml", "dev"]
    command = ["grep", "-rIohE", r"\bdocs/[a-zA-Z0-9_/-]+\.[a-z]+", *places]
    named = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    assert [path for path in named.split() if not (ROOT / path).is_file()] == []


def test_source_files_that_the_design_names_exist():
    named = re.findall(r"`((?:bot|checks|tests)/[\w/.]+)`", (ROOT / "docs/design.md").read_text())
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_the_design_names_every_package():
    layout = (ROOT / "docs/design.md").read_text().partition("## Layout")[2].partition("\n## ")[0]
    named = set(re.findall(r"`(?:bot/|checks/)?(\w+)`", layout))
    files = [*ROOT.glob("bot/*/__init__.py"), *ROOT.glob("checks/*/__init__.py")]
    assert files and {file.parent.name for file in files} <= named


def test_configuration_keys_that_the_manual_names_exist():
    sections = {name: value for name, value in vars(Config()).items() if is_dataclass(value)}
    keys = {f"{name}.{key.name}" for name, value in sections.items() for key in fields(value)}
    text = "".join(page.read_text() for page in MANUAL if page.name != "json.md")
    named = set(re.findall(rf"`((?:{'|'.join(sections)})\.\w+)[` ]", text))
    assert named and named <= keys


def test_every_rule_is_listed_with_its_help_and_level():
    groups = [" ".join(group.split()) for group in generate.rules().split("## ")]
    for name, meaning in HELP.items():
        assert sum(f"`{name}`: {meaning}" in group for group in groups) == 1
    for rule in RULES:
        [group] = [group for group in groups if f"- `{rule.id}`:" in group]
        assert group.lower().startswith(f"{rule.level}s in the category `{rule.category}`")


def test_every_promised_field_is_listed_under_its_object():
    sections = generate.json_fields().split("## ")[1:]
    listed = [re.findall(r"^- (.*?`):", section, re.MULTILINE) for section in sections]
    promised = [
        [", ".join(f"`{name}`" for name in f.names.split()) for f in table if f.description]
        for table in FIELDS.values()
    ]
    assert sorted(listed) == sorted(promised)
    assert any(section.startswith("`coverage.unrun_lines[]`\n") for section in sections)


def test_every_metric_is_documented():
    source = Path(metrics.__file__).read_text()
    names = re.findall(r'(?:"kvbot_|_gauge\(\s*")(\w+)"', source)
    page = (ROOT / "docs/service.md").read_text()
    assert names and [name for name in names if f"`kvbot_{name}" not in page] == []
