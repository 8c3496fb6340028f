import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.requirements import requirements_in
from checks.mxnet.versions import VERSIONS


@pytest.mark.parametrize(
    ("path", "text", "release", "is_allowed"),
    [
        ("requirements.txt", "numpy==1.4.1\n", "1.9.1", True),
        ("requirements.txt", "mxnet>=2.0.0b1\n", "2.0.0b1", True),
        ("requirements.txt", "mxnet>=2\n", "2.0.0b1", True),
        ("requirements.txt", "mxnet-cu101mkl==1.5.0  # for GPUs\n", "1.5.1", True),
        ("requirements.txt", "mxnet >= 1.4, < 1.8 ; os_name == 'posix'\n", "1.7.0", True),
        ("requirements.txt", "mxnet~=1.7\n", "1.9.1", True),
        ("requirements.txt", "mxnet==1.6.0b20191004\n", "1.6.0", True),
        ("requirements.txt", "mxnet==1.1.0\n", "1.3.0", False),
        ("requirements.txt", "# mxnet==1.4.1\nkeras-mxnet==2.2.4\n", "1.9.1", True),
        ("setup.py", "setup(install_requires=['six', 'mxnet<1.5'])", "1.4.1", True),
        ("setup.py", "raise Old('This needs mxnet>=2.0')", "1.9.1", True),
        ("setup.cfg", "[options]\ninstall_requires =\n    mxnet==1.8.*\n", "1.8.0", True),
        ("pyproject.toml", 'dependencies = ["mxnet==1.3.1"]', "1.3.1", True),
        ("pyproject.toml", 'mxnet = { version = "^2.0", optional = true }', "2.0.0b1", True),
        ("Pipfile", 'mxnet = "==1.4.1"', "1.4.1", True),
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
        ("setup.cfg", "python_requires = >=2.7, !=3.0.*", (2, 7)),
        ("pyproject.toml", 'requires-python = ">=3.12"', (3, 12)),
        ("environment.yml", "  - python=3.7\n", (3, 7)),
        (".python-version", "3.8.10\n", (3, 8)),
    ],
)
def test_python(path, text, oldest):
    assert min(requirements_in({path: text}).pythons) == oldest


PIECES = ["mxnet", "python", "==", "~=", "^", "<", "=", "1", "2.0", ".*", "b1", ",", '"', "\n", "x"]


@given(st.sampled_from(["requirements.txt", "setup.py"]), st.lists(st.sampled_from(PIECES)))
def test_any_text_gives_a_release_and_a_python(path, pieces):
    required = requirements_in({path: "mxnet" + "".join(pieces)})
    assert required.release in VERSIONS and required.pythons
