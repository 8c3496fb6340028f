from hypothesis import given
from hypothesis import strategies as st

from checks.review.build_steps import _steps_in, build_steps

FILES = {
    "scripts/gpu.sh": "# make USE_CUDA=0\nmake USE_CUDA=1 USE_DIST_KVSTORE=1\n",
    "docker/Dockerfile": "RUN make -C zmq\nRUN cd a && \\\n make -j4 \\\n  USE_DIST_KVSTORE=1\n",
    ".github/workflows/ci.yml": "- run: cmake -B build -DUSE_CUDA=OFF\r\n- run: ninja\r\n",
    "b.sh": "cd mxnet && cp make/cpu.mk ./config.mk && make -j2\n",
    "3rdparty/other/build.sh": "make USE_OPENMP=1\n",
}


def test_steps_that_build_mxnet_are_quoted_likeliest_first(empty):
    empty.extend_main(FILES)

    steps = build_steps(empty.scope({"a": ""}).change.head)

    assert [(step.path, step.line, step.text) for step in steps] == [
        (".github/workflows/ci.yml", 1, "cmake -B build -DUSE_CUDA=OFF && ninja"),
        ("docker/Dockerfile", 2, "make -j4 USE_DIST_KVSTORE=1"),
        ("scripts/gpu.sh", 2, "make USE_CUDA=1 USE_DIST_KVSTORE=1"),
        ("b.sh", 1, "cp make/cpu.mk ./config.mk && make -j2"),
    ]


@given(st.lists(st.sampled_from(["make ", "USE_CUDA=1 ", "\\\n", "\n", "\r\n", "#"]) | st.text()))
def test_a_step_is_one_line_that_starts_within_the_file(parts):
    text = "".join(parts)
    for step in _steps_in("a.sh", text):
        assert "\n" not in step.text and 1 <= step.line <= len(text.splitlines())
