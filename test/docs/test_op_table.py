"""docs/ops.md lists where the compiler puts each op. TILEWRIGHT_UPDATE_DOCS=1 rewrites it."""

import os
import re
from collections import defaultdict

from harness.cases import to_function
from harness.tools import ROOT, call
from op_cases import FAMILIES, cases_of

TYPES = ["bf16", "f32", "f64", "f16", "i1", "i32", "ui32", "i64", "i16"]
PASSES = ["decompose", "expand-functions", "expand-sequential", "place"]
INTRODUCTION = """# Ops by type and place

Where each TTIR op runs with the default options, for each element type of its data. `both` means
that it depends on the op's other types or attributes. A blank is a type that the tests do not give
the op. Other 8- and 16-bit integers are as `i16`.

`test/docs/test_op_table.py` generates this table from the compiler's own decisions.

"""


def find_places(dtype, folder):
    cases = cases_of(dtype, FAMILIES)
    model = folder / f"{dtype}.mlir"
    model.write_text(
        "".join(
            to_function([case], False).replace("@main", f"@case{number}")
            for number, case in enumerate(cases)
        )
    )
    placed = call("ttmlir-opt", model, *(f"--ttir-{name}" for name in PASSES)).stdout
    bodies = re.split(r"func\.func @case\d+", placed)[1:]
    for case, body in zip(cases, bodies, strict=True):
        # An op whose data has a fixed type says nothing of this one.
        if any(x.dtype == dtype for x in [*case.operands, *case.results]):
            yield case.op, "CPU" if "ttir.should_hoist" in body else "device"


def test_table_is_current(tmp_path):
    places = defaultdict(lambda: defaultdict(set))
    for dtype in TYPES:
        for op, place in find_places(dtype, tmp_path):
            places[op][dtype].add(place)
    rows = [["Op", *(f"`{dtype}`" for dtype in TYPES)], ["---"] * (len(TYPES) + 1)]
    for op, found in sorted(places.items()):
        rows.append(
            [f"`{op}`", *("both" if len(found[t]) > 1 else "".join(found[t]) for t in TYPES)]
        )
    text = INTRODUCTION + "".join(f"| {' | '.join(row)} |\n" for row in rows)
    page = ROOT / "docs/ops.md"
    if os.environ.get("TILEWRIGHT_UPDATE_DOCS"):
        page.write_text(text)
    assert page.read_text() == text
