"""Execute a notebook as `nbdev-test` does, in a new process that starts with the libraries imported."""

import gc
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

# Importing these takes longer than most notebooks do. torch imports the last at an optimiser's first step.
PRELOADED = [f"partial_learning.{name}" for name in ("datasets", "plots", "saving", "widgets")]
PRELOADED += ["nbdev.test", "seaborn", "torch._dynamo"]


def execute(path):
    from nbdev.test import test_nb

    multiprocessing.set_start_method(None, force=True)  # the platform's, as in a kernel
    gc.freeze()  # what is imported is no garbage
    passed, _ = test_nb(path, skip_flags=["notest"])
    return passed


def passes(path):
    """Whether every cell ran. The traceback of one that did not goes to stderr."""
    forks = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if forks else "spawn")
    context.set_forkserver_preload(PRELOADED)
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(execute, path).result()
