"""Whole models on several host threads, which is also what the sanitizers run."""

import pytest

from harness.graph import Graph
from harness.models import MODELS, example_text
from harness.runner import Runner, compare, inputs_of


@pytest.mark.parametrize("name", MODELS)
def test_any_number_of_threads_gives_the_same_bytes(name, tmp_path):
    runner = Runner(tmp_path)
    results = MODELS[name](Graph())
    binary = runner.compile(example_text(name))
    several, one = (
        runner.execute(binary, inputs_of(*results), ["--threads", threads, "--loops", 2]).outputs
        for threads in (4, 1)
    )
    compare(results, several)
    assert [output.tobytes() for output in several] == [output.tobytes() for output in one]
