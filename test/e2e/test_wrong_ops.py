"""A wrong version of each op fails its test and the golden check, and the right one passes."""

import re

import numpy as np
import pytest

from harness.cases import find_mistakes, to_function
from harness.tools import call, with_recorded_source
from op_cases import FAMILIES, cases_of, defined_ops, elementwise
from op_cases.mutants import MUTANTS

# The ops are run as this many programs, which workers can share out.
PARTS = 4


def first_cases():
    families = [f for f in FAMILIES if f not in (elementwise.mixed_types, elementwise.not_a_number)]
    cases = {}
    for case in cases_of("f32", families) + cases_of("i32", families):
        cases.setdefault(case.op, case)
    return [cases[op] for op in sorted(MUTANTS)]


def miscompile(runner, cases, mutants):
    wrong, right = to_function(mutants, False), to_function(cases, False)
    return runner.compile(with_recorded_source(wrong, right))


def run_golden(binary, cases, status):
    """Gives the outputs, and the positions of the cases that the golden check finds wrong."""
    folder = binary.parent
    for index, operand in enumerate(x for case in cases for x in case.operands):
        np.save(folder / f"input_{index}.npy", operand.data)
    flags = ["--input-dir", ".", "--output-dir", "out", "--enable-golden"]
    said = call("ttrt", "run", binary, *flags, cwd=folder, status=status).stderr
    owners = [index for index, case in enumerate(cases) for _ in case.results]
    outputs = [np.load(folder / f"out/output_{index}.npy") for index in range(len(owners))]
    assert "the first op that went wrong" not in said
    return outputs, {owners[int(index)] for index in re.findall(r"^ *output (\d+):", said, re.M)}


def test_every_op_has_a_mutant():
    assert set(MUTANTS) == defined_ops()


@pytest.mark.parametrize("part", range(PARTS))
def test_mutants_are_caught(simulator, part):
    cases = first_cases()[part::PARTS]
    binary = miscompile(simulator, cases, [MUTANTS[case.op](case) for case in cases])
    outputs, by_golden = run_golden(binary, cases, status=42)
    by_tests = find_mistakes(cases, outputs)
    assert [case.op for index, case in enumerate(cases) if index not in by_tests] == []
    assert [case.op for index, case in enumerate(cases) if index not in by_golden] == []


@pytest.mark.parametrize("part", range(PARTS))
def test_the_originals_pass(simulator, part):
    cases = first_cases()[part::PARTS]
    outputs, _ = run_golden(miscompile(simulator, cases, cases), cases, status=0)
    assert not find_mistakes(cases, outputs)
