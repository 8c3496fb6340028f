import subprocess
from dataclasses import astuple, fields

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.settings.envfile import read_values
from bot.settings.local import read_local_settings
from bot.settings.service import Timing, server_settings
from checks.model.errors import InputError

VALUES = {"KVBOT_WEBHOOK_SECRET": "s", "KVBOT_REPOSITORIES": "A/b, c/d,", "KVBOT_GITHUB_TOKEN": "t"}


def test_env_file_as_saved_on_windows_and_the_environment_wins(tmp_path):
    file = tmp_path / ".env"
    text = '# Note\r\nexport KVBOT_WEBHOOK_SECRET="a ${b} #c"\r\nKVBOT_APP_ID = 1\r\nnot ours\r\n'
    file.write_bytes(text.encode("utf-8-sig"))
    values = read_values({"KVBOT_APP_ID": "2", "KVBOT_CONFIG": ""}, file)
    assert values == {"KVBOT_WEBHOOK_SECRET": "a ${b} #c", "KVBOT_APP_ID": "2"}


def test_env_file_may_set_every_time_and_limit(tmp_path):
    names = [f"KVBOT_{entry.name.upper()}" for entry in fields(Timing)]
    (tmp_path / ".env").write_text("".join(f"{name}=7\n" for name in names))
    assert set(astuple(server_settings(read_values(VALUES, tmp_path / ".env")).timing)) == {7}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("KVBOT_REPOSITORY=a/b", "Did you mean `KVBOT_REPOSITORIES`"),
        ("kvbot_app_id=1", "Did you mean `KVBOT_APP_ID`"),
        ("KVBOT_APP_ID: 1", "line 3 is not NAME=value"),
        ("KVBOT_APP_ID=\u201c1\u201d", "curly quotes"),
        ("KVBOT_APP_ID", "line 3 is not NAME=value"),
        ("set KVBOT_APP_ID=1", "line 3 is not NAME=value"),
        ('KVBOT_APP_ID="1', "line 3 is not NAME=value"),
        ('KVBOT_APP_ID=1\nKVBOT_APP_ID="2', "line 4 is not NAME=value"),
    ],
)
def test_mistake_in_the_env_file_is_named(tmp_path, line, said):
    (tmp_path / ".env").write_text(f"A=1\n\n{line}\n")
    with pytest.raises(InputError, match=said):
        read_values({}, tmp_path / ".env")


def test_values_of_several_lines_are_read_and_other_programs_lines_are_not_judged(tmp_path, caplog):
    text = 'OTHER="a\nKVBOT_X is text here"\nnot ours\nKVBOT_REPOSITORIES="a/b\nc/d"\n'
    (tmp_path / ".env").write_text(text)
    assert read_values({}, tmp_path / ".env") == {"KVBOT_REPOSITORIES": "a/b\nc/d"}
    assert not caplog.records


@given(
    st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="'\\"), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_quoted_value_reads_the_same_however_it_was_saved(tmp_path_factory, value, encoding, end):
    file = tmp_path_factory.getbasetemp() / "saved.env"
    file.write_bytes(f"# Note{end}KVBOT_WEBHOOK_SECRET='x{value}'{end}".encode(encoding))
    assert read_values({}, file) == {"KVBOT_WEBHOOK_SECRET": f"x{value}"}


def test_repositories_match_in_any_case_and_secrets_are_not_shown():
    settings = server_settings(
        VALUES | {"KVBOT_WEBHOOK_SECRET": "hush", "KVBOT_GITHUB_TOKEN": "hush"}
    )
    assert settings.repositories == {"a/b": "A/b", "c/d": "c/d"}
    assert "hush" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("KVBOT_REPOSITORIES", "mxnet", "owner/name"),
        ("KVBOT_REPOSITORIES", "a/..", "owner/name"),
        ("KVBOT_APP_ID", "1", "KVBOT_APP_PRIVATE_KEY_FILE is not set"),
        ("KVBOT_GIT_URL", "example.com", "not a URL"),
        ("KVBOT_GIT_URL", "https://user:word@example.com", "holds credentials"),
        ("KVBOT_ALLOW_UNSANDBOXED", "maybe", "1 or 0"),
        ("KVBOT_OPERATOR_TOKEN", "admin", "easy to guess"),
        ("KVBOT_PUBLIC_URL", "kvbot.example.org", "not a URL"),
        ("KVBOT_RETENTION_DAYS", "30d", "whole number from 0"),
        ("KVBOT_RUNNER_TIMEOUT_SECONDS", "1", "whole number from 5"),
        ("KVBOT_LOG_FORMAT", "xml", "json or text"),
    ],
)
def test_bad_setting(name, value, said):
    with pytest.raises(InputError, match=said):
        server_settings(VALUES | {name: value})


def test_token_of_an_enterprise_server_is_not_sent_to_github_com():
    settings = server_settings(VALUES | {"KVBOT_GITHUB_API_URL": "https://git.example.org/api/v3/"})
    assert settings.remote("a/b") == "https://git.example.org/A/b.git"


def test_a_branch_cannot_bring_settings_of_its_own(tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    (tmp_path / ".env").write_text("KVBOT_DATA_DIR=mine\n")
    assert read_local_settings().data_dir == tmp_path / "mine"
    subprocess.run(["git", "add", ".env"], check=True)
    with pytest.raises(InputError, match="tracked by git"):
        read_local_settings()
    (tmp_path / ".env").write_text("OTHER=1\n")
    assert read_local_settings().operator_config is None
