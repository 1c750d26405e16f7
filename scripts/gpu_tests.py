"""Run the tests marked `cuda`, and write how many passed. A skipped test counts as a failure."""

import argparse
import json
import os
import sys
from collections import Counter
from pathlib import Path

import pytest
import torch

TESTS = Path(__file__).parents[1] / "tests"


class Tally(Counter[str]):
    """A pytest plugin that counts the outcomes."""

    __hash__ = object.__hash__

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self[report.outcome] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", required=True, choices=["cpu", "cuda"])
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--quick", action="store_true", help="changes nothing: the tests are small")
    arguments = parser.parse_args()
    os.environ["PARTIAL_LEARNING_TEST_GPU"] = arguments.device
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # those of the machine are none of ours
    # The other files import libraries that a GPU machine may lack.
    files = [str(path) for path in sorted(TESTS.rglob("test_*.py")) if b"needs_cuda" in path.read_bytes()]
    weight = torch.ones(2, 2, device=arguments.device, requires_grad=True)
    (weight @ weight).sum().backward()  # a warning from CUDA's start would fail whichever test came first
    tally = Tally()
    status = pytest.main(["-q", "--tb=short", "-m", "cuda", *files], plugins=[tally])
    if status or set(tally) != {"passed"}:
        sys.exit(f"Not every CUDA test passed: {dict(tally)}")
    summary = {"passed": tally["passed"], "torch": str(torch.__version__)}
    (arguments.out / "tests.json").write_text(json.dumps(summary), encoding="utf-8")


if __name__ == "__main__":
    main()
