"""`kvbot bench`, on real MXNet. No test here depends on how long anything takes."""

import csv
import io
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cli import main
from checks.bench.gradient import open_gradient
from checks.model.errors import InputError

QUICK = ("--rounds", "3", "--warmup", "1")
MANUAL = Path(__file__).parents[3] / "docs/coverage.md"


@pytest.mark.long
def test_push_prints_clean_csv_and_saves_a_plot(capsys):
    options = ["--size", "0.01,5", "--keys", "2", "--optimizer", "sgd", "--plot", "push.png"]

    assert main(["bench", "push", *options, *QUICK, "--format", "csv"]) == 0

    output = capsys.readouterr()
    rows = list(csv.DictReader(io.StringIO(output.out)))
    assert [row["operation"] for row in rows] == ["push", "pull", "pushpull"] * 2
    moved = float(rows[3]["gb_per_s"]) * float(rows[3]["median_ms"])
    assert moved == pytest.approx(5 * 2 * 2)
    assert "[2/2]" in output.err
    assert Path("push.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.long
def test_a_distributed_store_starts_its_own_roles(capsys):
    assert main(["bench", "push", "--kvstore", "dist_async", "--size", "0.1", *QUICK]) == 0

    assert "workers 2, optimizer sgd" in capsys.readouterr().out


@pytest.mark.long
def test_a_wrong_answer_is_given_no_time(sample, capsys):
    sample.propose(sample.push_starting_with("value = value[0]"))
    options = ["--repo", str(sample.path), "--head", "change", "--size", "0.01"]

    assert main(["bench", "push", *options, *QUICK]) == 1

    output = capsys.readouterr()
    assert output.out == "" and "WrongResult: push of key 0 gave" in output.err


@pytest.mark.long
def test_compression_of_a_real_gradient_by_every_kind_of_method(capsys):
    gradient = np.random.default_rng(0).standard_normal((8, 20, 20)).astype(">f2", order="F")
    np.save("gradient.npy", gradient)
    Path("mine.py").write_text(re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[0])
    options = ["--grad-file", "gradient.npy", "--method", "2bit,top-k,randomk,mine:Sign"]
    options += ["--ratio", "0.1", "--format", "json", "--plot", "methods.svg"]

    assert main(["bench", "compression", *options, *QUICK]) == 0

    rows = {row["method"]: row for row in json.loads(capsys.readouterr().out)["results"]}
    ratios = {"none": 1, "2bit": 16, "topk": 10, "randomk": 10, "mine:Sign": 4}
    assert {name: row["ratio"] for name, row in rows.items()} == pytest.approx(ratios, rel=0.01)
    flat = gradient.astype("float64").ravel()
    lost = {
        "none": flat * 0,
        "2bit": flat - 0.5 * np.sign(flat) * (abs(flat) >= 0.5),
        "topk": np.sort(abs(flat))[:-160],
        "mine:Sign": flat - np.sign(flat) * abs(flat).mean(),
    }
    for name, part in lost.items():
        assert rows[name]["error"] == pytest.approx(np.linalg.norm(part) / np.linalg.norm(flat))
    assert "mine:Sign" in Path("methods.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("push --size 1e9", "does not fit in memory"),
        ("push --size nan", "not a positive number"),
        ("push --size 1e-9", "less than one element"),
        ("push --kvstore dist_synk", "Did you mean `dist_sync`?"),
        ("push --kvstore nccl", "needs GPUs"),
        ("push --kvstore p3 --optimizer sgd", "runs no optimizer"),
        ("push --workers 2", "for distributed stores"),
        ("push --gpus 1", "--gpus 1: this machine has"),
        ("push --rounds 0", "not a whole number"),
        ("push --plot nowhere/a.png", "no file can be written"),
        ("push --head main", "Give --repo too"),
        ("compression --size 1e9", "does not fit in memory"),
        ("compression --method 2bit,1bit", "Unknown method `1bit`"),
        ("compression --method absent:Name", "no `absent.py`"),
        ("compression --method mine:Other", "does not define `Other`"),
        ("compression --grad-file absent.npy", "No such file"),
        ("compression --grad-file blank.npy", "is empty"),
        ("compression --grad-file none.npy", "is empty"),
        ("compression --grad-file words.npy", "not real numbers"),
        ("compression --grad-file objects.npy", "pickled"),
        ("compression --grad-file pickle.npy", "a pickle"),
        ("compression --grad-file huge.npy", "too large for float32"),
    ],
)
def test_bad_input_gets_one_line_before_any_work(arguments, said, runtime, monkeypatch, capsys):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    Path("mine.py").write_text("class Mine: ...")
    Path("blank.npy").touch()
    Path("pickle.npy").write_bytes(pickle.dumps([1.0]))
    arrays = {"none": [], "words": ["a"], "objects": [{}], "huge": [1e300]}
    for name, values in arrays.items():
        np.save(name, np.array(values))

    assert main(["bench", *arguments.split()]) == 2

    output = capsys.readouterr()
    assert output.out == "" and "[1/" not in output.err
    assert said in output.err.splitlines()[-1]


@given(st.integers(0, 140), st.integers(0, 20), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, start, length, damage):
    whole, file = io.BytesIO(), tmp_path_factory.getbasetemp() / "damaged.npy"
    np.save(whole, np.ones((2, 3), "float32"))
    file.write_bytes(whole.getvalue()[:start] + damage + whole.getvalue()[start + length :])

    try:
        assert open_gradient(file).size > 0
    except InputError as error:
        assert str(file) in str(error)
