"""Jobs for the runner's tests. They live in a module so that other processes can import them."""

import os
import signal
import time
from pathlib import Path

import toy

from partial_learning.experiments._runner import Result, Run
from partial_learning.experiments._tasks import Problem, Task


def double(seed, notes, factor=2, earlier=None):
    """Leaves a note of each call. Fails, dies or hangs while a file named after that and its seed exists."""
    notes = Path(notes)
    with (notes / "calls").open("a") as calls:
        calls.write(f"{seed}\n")
    if (notes / f"fail-{seed}").exists():
        raise RuntimeError("out of luck")
    if (notes / f"die-{seed}").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    if (notes / f"interrupt-{seed}").exists():
        raise KeyboardInterrupt
    while (notes / f"hang-{seed}").exists():
        time.sleep(0.05)
    return Result({"f1": factor * seed + (earlier or {}).get("offset", 0)}, 0.0, "CPU", {"offset": 100})


def doubles(notes, seeds=range(4), **arguments):
    return [Run("toy", "plain", "double", seed, double, {"notes": str(notes), **arguments}) for seed in seeds]


class ToyTask(Task):
    """The toy problem. Its first load of seed 1 tells its process id, and waits to be killed."""

    def load(self, seed, device="cpu"):
        if seed == 1 and (trap := os.environ.get("TOY_TRAP")) and not Path(trap).exists():
            Path(f"{trap}.draft").write_text(str(os.getpid()))
            Path(f"{trap}.draft").replace(trap)
            time.sleep(120)
        return Problem(toy.X[:200], toy.Y[:200], toy.X[200:], toy.Y[200:], dict(self.training))
