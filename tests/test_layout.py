import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
STOPWATCHES = {"perf_counter", "perf_counter_ns", "process_time", "process_time_ns", "timeit"}


@pytest.fixture(scope="module")
def nodes():
    """Tests import `training`, so what it imports counts too."""
    files = [file for folder in ("tests", "training") for file in (ROOT / folder).rglob("*.py")]
    return [(file, node) for file in files for node in ast.walk(ast.parse(file.read_bytes()))]


def modules_named(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [node.module or ""]
    # A patch or `import_module` names its module in a string.
    is_dotted = isinstance(node, ast.Constant) and "." in str(node.value)
    return [str(node.value)] if is_dotted else []


def test_no_test_imports_a_benchmark(nodes):
    found = [(file, name) for file, node in nodes for name in modules_named(node)]
    assert [(file, name) for file, name in found if name.split(".")[0] == "benchmarks"] == []


def test_no_test_holds_a_stopwatch(nodes):
    timed = {file for file, node in nodes if getattr(node, "attr", "") in STOPWATCHES}
    assert [file for file in timed if file.is_relative_to(ROOT / "tests")] == []
