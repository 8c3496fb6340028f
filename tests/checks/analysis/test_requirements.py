import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.requirements import requirements_in
from checks.mxnet.versions import VERSIONS

POETRY = "[tool.poetry.dependencies]\n"


@pytest.mark.parametrize(
    ("path", "text", "release", "is_allowed"),
    [
        ("requirements.txt", "numpy==1.4.1\n", "1.9.1", True),
        ("requirements.txt", "mxnet>=2.0.0b1\n", "2.0.0b1", True),
        ("requirements.txt", "mxnet==1.6.0 -f https://example.org\n", "1.6.0", True),
        ("requirements.txt", "mxnet=1.6.0=pypi_0\n", "1.6.0", True),
        ("requirements.txt", "mxnet>=2\n", "2.0.0b1", True),
        ("requirements.txt", "mxnet-cu101mkl==1.5.0  # for GPUs\n", "1.5.1", True),
        ("requirements.txt", "mxnet >= 1.4, < 1.8 ; os_name == 'posix'\n", "1.7.0", True),
        ("requirements.txt", "mxnet~=1.7\n", "1.9.1", True),
        ("requirements.txt", "mxnet==1.6.0b20191004\n", "1.6.0", True),
        ("requirements.txt", "mxnet==1.1.0\n", "1.3.0", False),
        ("requirements.txt", "# mxnet==1.4.1\nkeras-mxnet==2.2.4\n", "1.9.1", True),
        ("requirements.txt", "mxnet-cu112\n", "1.9.1", True),
        ("requirements.txt", "mxnet-cu92\nmxnet<1.8\n", "1.7.0", True),
        ("requirements.txt", "mxnet>=1.5.0,<1.6.*\n", "1.5.1", True),
        ("requirements.txt", "MXNet_CU100[onnx] (==1.4.1)\r\n", "1.4.1", True),
        ("requirements.txt", "-r a.txt\nmxnet==1.8.0 \\\n  --hash=sha256:0\n", "1.8.0", True),
        ("requirements.txt", "mxnet-model-server==1.0.8\n", "1.9.1", True),
        ("requirements/gpu.txt", "not a requirement\nmxnet==1.7.0.post2\n", "1.7.0", True),
        ("setup.py", "setup(install_requires=['six', 'mxnet<1.5'])", "1.4.1", True),
        ("setup.py", "raise Old('This needs mxnet>=2.0')", "1.9.1", True),
        ("setup.cfg", "[options]\ninstall_requires =\n    mxnet==1.8.*\n", "1.8.0", True),
        ("setup.cfg", "[options.extras_require]\ngpu = six; mxnet-cu101<1.8\n", "1.7.0", True),
        ("setup.cfg", "[metadata]\ndescription = mxnet==1.4.1\n", "1.9.1", True),
        ("pyproject.toml", '[project]\ndependencies = ["mxnet==1.3.1"]', "1.3.1", True),
        ("pyproject.toml", 'project.optional-dependencies.a = ["mxnet<1.5"]', "1.4.1", True),
        ("pyproject.toml", POETRY + 'mxnet = { version = "^2.0" }', "2.0.0b1", True),
        ("pyproject.toml", POETRY + 'mxnet = "~1.6"', "1.6.0", True),
        ("pyproject.toml", POETRY + 'mxnet = [{ version = "1.4.1 || >=1.5 <1.6" }]', "1.5.1", True),
        ("pyproject.toml", POETRY + 'mxnet-cu112 = "*"', "1.9.1", True),
        ("Pipfile", '[packages]\nmxnet = "==1.4.1"', "1.4.1", True),
        ("environment.yml", "dependencies: [forge::mxnet=1.5.1=py37_0]", "1.5.1", True),
        ("environment.yml", "dependencies:\n- pip\n- pip:\n  - mxnet-cu101<1.7\n", "1.6.0", True),
        ("environment.yml", "dependencies:\n  - mxnet=1.6\n", "1.6.0", True),
    ],
)
def test_mxnet(path, text, release, is_allowed):
    required = requirements_in({path: text})
    assert (required.release, bool(required.releases)) == (release, is_allowed)


@pytest.mark.parametrize(
    ("path", "text", "oldest"),
    [
        ("requirements.txt", "mxnet\n", (2, 7)),
        ("requirements.txt", "mxnet>=1.7\n", (3, 4)),
        ("setup.py", "setup(python_requires='>=3.6.2')", (3, 6)),
        ("setup.py", "setup(classifiers=['Programming Language :: Python :: 3'])", (3, 4)),
        ("setup.cfg", "[options]\npython_requires = >=3.5, !=3.5.*", (3, 6)),
        ("pyproject.toml", '[project]\nrequires-python = ">=3.12"', (3, 12)),
        ("pyproject.toml", POETRY + 'python = "^3.8"', (3, 8)),
        ("Pipfile", '[requires]\npython_version = "3.6"', (3, 6)),
        ("environment.yml", "dependencies:\n  - python=3.10\n", (3, 10)),
        (".python-version", "3.8.10\n", (3, 8)),
    ],
)
def test_python(path, text, oldest):
    assert min(requirements_in({path: text}).pythons) == oldest


# How each format holds one requirement, given its name and its versions.
FORMATS = {
    "requirements.txt": "{}{}\n",
    "setup.py": "setup(install_requires=['{}{}'])",
    "setup.cfg": "[options]\ninstall_requires =\n  {}{}\n",
    "pyproject.toml": POETRY + '{} = "{}"',
    "Pipfile": '[packages]\n{} = {{ version = "{}" }}',
    "environment.yml": "dependencies:\n  - {}{}\n",
}
PATHS = st.sampled_from(sorted(FORMATS))
PIECES = st.sampled_from(
    [*("mxnet", "python", "==", "===", "~=", "1", "2.0", ".*", "b1", "x"), *"^~<=,|;'\"\n[{&*%\0"]
)
NOISE = st.lists(PIECES).map("".join) | st.text(max_size=20)


@given(PATHS, st.sampled_from(["mxnet", "python"]), NOISE, NOISE)
def test_any_text_gives_a_release_and_a_python(path, name, versions, rest):
    text = FORMATS[path].format(name, versions)
    for files in ({path: text}, {path: text + rest}, {path: rest, ".python-version": versions}):
        required = requirements_in(files)
        assert required.release in VERSIONS and required.pythons


@given(PATHS, st.from_regex(r"mxnet(-cu[0-9]{2,3})?(mkl)?", fullmatch=True), st.data())
def test_every_format_and_build_gives_the_release_that_it_pins(path, name, data):
    number = data.draw(st.sampled_from(sorted(VERSIONS)))
    assert requirements_in({path: FORMATS[path].format(name, f"=={number}")}).release == number
    assert requirements_in({path: FORMATS[path].format(name, "")}).mxnet == ()


@pytest.mark.parametrize(
    "versions", ["==" + "9" * 5000, ";" + "(" * 5000, "[" * 5000], ids=["long", "marker", "nested"]
)
@pytest.mark.parametrize("path", FORMATS)
def test_oversized_entry_does_no_harm(path, versions):
    files = ({path: FORMATS[path].format("mxnet", versions)}, {path: f"a = {versions}"})
    assert all(requirements_in(each).release in VERSIONS for each in files)
