"""Whatever the rules report must really misbehave on MXNet."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from checks.runtimes.install import SPARE_LIBRARIES, numeric_library_settings
from tests.support.faults import FAULTY, PREAMBLE, SOUND, indented

pytestmark = pytest.mark.long
RUNNER = Path(__file__).parents[2] / "support/run_programs.py"
# Set it to run many more generated programs.
THOROUGH = bool(os.environ.get("KVTEST_THOROUGH"))


def misbehaving(runtime, folder, programs):
    for name, text in programs.items():
        (folder / name).write_text(text)
    environment = {
        "LD_LIBRARY_PATH": str(runtime.root / SPARE_LIBRARIES),
        "PATH": os.environ["PATH"],
        **numeric_library_settings(),
        "OMP_NUM_THREADS": "1",
    }
    command = [runtime.root / runtime.executable, RUNNER, "1.5", *programs]
    output = subprocess.check_output(command, env=environment, cwd=folder)
    return {name for name, is_bad in json.loads(output).items() if is_bad}


def store_step(chance):
    key = chance.choice([0, 0, 0, 1, 1, "'a'"])
    array = chance.choice(["mx.nd.ones((3, 2))"] * 6 + ["mx.nd.ones((4, 2))", "rows(3, 2)"])
    return chance.choice(
        [
            f"kv.init({key}, {array})",
            f"kv.push({key}, {array})",
            f"kv.push({key}, {array})",
            f"kv.pull({key}, out=mx.nd.ones(({chance.choice([3, 3, 4])}, 2)))",
            f"kv.row_sparse_pull({key}, out=rows(3, 2), row_ids=mx.nd.array([1]))",
            "kv.save_optimizer_states('states')",
            "kv.set_gradient_compression({'type': '2bit'})",
            "kv = mx.kv.create('device')",
        ]
    )


def trainer_step(chance):
    return chance.choice(
        [
            "learn(net, devices)\ntrainer.step(1)",
            "learn(net, devices)\ntrainer.allreduce_grads()\ntrainer.update(1)",
            "trainer.save_states('states')",
            "net.weight.set_data(mx.nd.ones((1, 1)))",
            "trainer.set_learning_rate(0.5)",
        ]
    )


def generated(seed):
    """A program whose faults, if it has any, raise. No test in it can be decided by reading."""
    chance = random.Random(seed)
    text, step = f"kv = mx.kv.create('{chance.choice(['local', 'device'])}')\n", store_step
    if seed % 3:
        text += "kv.init(0, mx.nd.ones((3, 2)))\n"
    else:
        store = chance.choice(["kv", "'device'", "None"])
        text += (
            f"devices = {chance.choice(['ONE', 'TWO'])}\nnet = network(devices)\n"
            f"trainer = gluon.Trainer(net.collect_params(), 'sgd', None, {store}, None, "
            f"{chance.choice([None, True, False])})\n"
        )
        step = trainer_step
    for index in range(chance.randint(1, 3)):
        body, other = indented(f"{step(chance)}\n"), indented(f"{step(chance)}\n")
        text += chance.choice(
            [
                f"{step(chance)}\n",
                f"if os.getpid():\n{body}",
                f"for turn in range({chance.choice([0, 1, 2, 30])}):\n{body}",
                f"for turn in range(30):\n    if turn == {chance.choice([0, 20])}:\n"
                + indented(body),
                f"for turn in os.getcwd():\n{body}",
                f"def step{index}():\n    global kv\n{body}"
                + f"step{index}()\n" * chance.randint(1, 2),
                f"try:\n{body}except Exception:\n    pass\n",
                f"if len(TWO) > {chance.randint(1, 2)}:\n{body}else:\n{other}",
            ]
        )
    return PREAMBLE + text


def test_generated_programs_that_are_reported_misbehave(sample, runtime, tmp_path):
    programs = {f"kvstore_{seed}.py": generated(seed) for seed in range(600 if THOROUGH else 90)}
    reported = {f.path: programs[f.path] for f in sample.findings(programs) if f.category == "api"}
    assert len(programs) / 5 < len(reported) < len(programs) * 4 / 5
    assert reported.keys() - misbehaving(runtime, tmp_path, reported) == set()


def test_catalogued_faults_misbehave_and_their_twins_do_not(runtime, tmp_path):
    faulty = {f"faulty {name}.py": PREAMBLE + text for name, text in FAULTY.items()}
    sound = {f"sound {name}.py": PREAMBLE + SOUND[name] for name in FAULTY}
    assert misbehaving(runtime, tmp_path, faulty | sound) == faulty.keys()
