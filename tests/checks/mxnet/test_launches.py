import re
from collections import Counter
from pathlib import Path

from checks.config.kinds import launch_named
from checks.config.loading import ConfigFile, load_config
from checks.model.cells import Cell
from checks.mxnet.launches import processes_of

MANUAL = Path(__file__).parents[3] / "docs/forks.md"


def launched(text, name):
    config = load_config([ConfigFile("file", text)], ())
    cell = Cell("dist/a", "a.py", workers=3, servers=2, launch=launch_named(config, name))
    return {process.name: process for process in processes_of(cell)}


def test_a_role_is_added_to_the_usual_ones():
    text = """
        stores.own.launch = "own"
        [launches.own]
        extends = "servers"
        roles.server.environment.OWN = "{index}"
        roles.relay = { module = "relay", environment = { ALL = "{workers}+{servers}" } }
    """
    processes = launched(text, "own")

    workers = [f"worker {rank}" for rank in range(3)]
    assert list(processes) == ["scheduler", "server 0", "server 1", *workers, "relay"]
    assert (processes["relay"].module, processes["relay"].environment["ALL"]) == ("relay", "3+2")
    assert processes["server 1"].environment.items() >= {"OWN": "1", "DMLC_ROLE": "server"}.items()
    assert "DMLC_ROLE" not in processes["relay"].environment


def test_each_party_of_the_manuals_launch_has_the_roles_that_it_waits_for():
    blocks = re.findall(r"```toml\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    processes = [p.environment for p in launched("\n".join(blocks), "hips").values()]

    in_parties = [own for own in processes if "DMLC_ROLE" in own]
    found = Counter((own["DMLC_PS_ROOT_PORT"], own["DMLC_ROLE"]) for own in in_parties)
    assert (len(processes), len(found)) == (12, 9)
    for own in in_parties:
        party = [
            found[own["DMLC_PS_ROOT_PORT"], role] for role in ("scheduler", "server", "worker")
        ]
        assert party == [1, int(own["DMLC_NUM_SERVER"]), int(own["DMLC_NUM_WORKER"])]
