import codecs
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.change.diff import open_change
from checks.config import Config
from checks.config.loading import ConfigFile, load_config
from checks.config.textfiles import decode
from checks.model.errors import InputError
from checks.model.findings import Level
from checks.review.request import configure
from checks.rules.registry import RULE_IDS

TEXT = '[tests]\nworkers = 3\nunit = ["./t/*.py"]\n\n[rules]\nunknown-keyword = "note"\n'


def load(*texts):
    return load_config([ConfigFile("file", text) for text in texts], RULE_IDS)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode(),
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.encode("utf-16"),
    ],
)
def test_file_reads_the_same_however_it_was_saved(saved):
    config = load(decode(saved, "file"))
    assert config.tests.workers == 3
    assert "t/a.py" in config.tests.unit
    assert config.level("unknown-keyword", Level.ERROR) is Level.NOTE


def test_later_file_wins_key_by_key():
    config = load(TEXT, '[tests]\nservers = 2\nworkers = 4\n[rules]\nargument-count = "off"')
    assert (config.tests.workers, config.tests.servers) == (4, 2)
    assert config.level("unknown-keyword", Level.ERROR) is Level.NOTE
    assert config.level("argument-count", Level.ERROR) is None


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[test]", "Did you mean `tests`?"),
        ("[tests]\nwrokers = 1", "Did you mean `workers`?"),
        ('[rules]\nunknown_keyword = "off"', "Did you mean `unknown-keyword`?"),
        ('[rules]\nunknown-keyword = "loud"', '`"warning"`'),
        ("[tests]\nworkers = true", "whole number from 1 to 64"),
        ("[tests]\nworkers = 0", "whole number from 1 to 64"),
        ('[tests]\nunit = "a.py"', "Make it a list"),
        ('[gpu]\ncheck = "no"', "`true` or `false`"),
        ('[runtime]\nmxnet = "1.8"', '`"1.9.1"`'),
        ('[runtime]\npython = "/usr/bin/python3"', "`runtime.python` is the operator's"),
        ('[build]\nprebuilt = "/srv/{sha}.so"', "`build.prebuilt` is the operator's"),
        ('[build]\nsubmodules = ["a"]', "Make it a table"),
        ("gpu = false", "must be a section"),
        ("\n[tests", "not valid TOML"),
    ],
)
def test_mistake_is_named_with_its_fix(text, said):
    with pytest.raises(InputError) as raised:
        load(text)
    assert said in str(raised.value)


@given(
    st.binary(max_size=60)
    | st.text('[]="\n.*!\\ 1tesuni', max_size=30).map(lambda t: f"[tests]\nunit={t}".encode())
)
def test_any_bytes_give_a_configuration_or_one_line(content):
    try:
        assert isinstance(load(decode(content, "file")), Config)
    except InputError as error:
        assert "\n" not in str(error)


def test_configuration_comes_from_the_base_branch_not_the_change(empty):
    empty.extend_main({".kvbot.toml": "[tests]\nworkers = 5\n"})
    assert empty.scope({".kvbot.toml": "[tests]\nworkers = 9\n"}).config.tests.workers == 5


@pytest.mark.parametrize("path", ["/srv/libmxnet.so", "built/{sha}.so"])
def test_pattern_of_built_libraries_is_a_full_path_with_the_commit_in_it(path):
    with pytest.raises(InputError, match=r"a full path with `\{sha\}` in it"):
        load_config([ConfigFile("file", f'[build]\nprebuilt = "{path}"', True)], RULE_IDS)


@pytest.mark.parametrize(
    ("own", "operators", "is_refused"),
    [
        ('library = "lib/libmxnet.so"', "", True),
        ('library = "build/libmxnet.so"', "", True),
        ('library = "lib/libmxnet.so"', 'command = ""', True),
        ('library = "lib/libmxnet.so"', 'command = "make"', False),
        ('command = "make"', 'library = "lib/libmxnet.so"', False),
        ('command = ""\nlibrary = "build/libmxnet.so"', "", False),
    ],
)
def test_library_needs_a_command_in_one_of_the_files(empty, own, operators, is_refused):
    empty.extend_main({".kvbot.toml": f"[build]\n{own}"})
    operator = ConfigFile("operator", f"[build]\n{operators}", True)
    with pytest.raises(InputError, match="no command") if is_refused else nullcontext():
        assert configure(open_change(empty.path, "main", "main"), operator).config.build.library


def test_documented_defaults_are_the_defaults():
    page = (Path(__file__).parents[3] / "docs/reference/configuration.md").read_text()
    own, operators = (part.partition("```")[0] for part in page.split("```toml")[1:3])
    assert load(own) == Config()
    assert load_config([ConfigFile("operator", operators, True)], RULE_IDS) == Config()
