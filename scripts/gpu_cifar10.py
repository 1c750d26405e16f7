"""Train the PAPG paper's 13-layer network on all of CIFAR-10, with PAPG and its baselines, for one seed.

The network, the batches and the optimiser are the paper's, but a run has 30 epochs, so that a seed takes
minutes. Seed 0 is also recorded for the replay figure, with the w that it chose.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import record

from partial_learning import PAPG
from partial_learning.experiments._annotators import MissingAnnotator
from partial_learning.experiments._image_tasks import cifar10_task
from partial_learning.experiments._protocol import METHODS, Method, make_run
from partial_learning.experiments._reproduce import write_results
from partial_learning.experiments._runner import Store, Sweep
from partial_learning.experiments._tasks import Task
from partial_learning.papg import Decay

KEEP = 0.1
PAPERS_WEIGHTS = tuple(Decay(w, w / 2) for w in (10, 20, 50))


def with_epochs(task: Task, epochs: int) -> Task:
    return replace(task, training={**task.training, "max_epochs": epochs, "patience": epochs})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--device", required=True, choices=["cpu", "cuda"])
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    arguments = parser.parse_args()
    seed, device, scale = arguments.seed, arguments.device, "quick" if arguments.quick else "paper"
    task = cifar10_task("airplane", scale, end_to_end=True)
    pretraining, training = (1, 1) if arguments.quick else (10, 20)
    of_papg, of_baselines = with_epochs(task, training), with_epochs(task, pretraining + training)
    papg = Method(PAPG(pretrain_epochs=pretraining), weights=PAPERS_WEIGHTS)
    scarce, methods = MissingAnnotator(KEEP), METHODS["missing"]
    runs = [
        make_run(of_papg, scarce, "PAPG, the paper's w", papg, seed, device),
        *(
            make_run(of_baselines, scarce, name, methods[name], seed, device)
            for name in ("Negative mode", "nnPU (true prior)")
        ),
        make_run(of_baselines, MissingAnnotator(1.0), "All labels", methods["Negative mode"], seed, device),
    ]
    with tempfile.TemporaryDirectory() as folder:
        sweep = Sweep(runs, Store(Path(folder)), print)
        sweep.execute()
        write_results(sweep, "cifar10-gpu", scale, arguments.out / "results.csv")
        for log in filter(Path.exists, map(sweep.store.log, runs)):
            print(log.read_text(encoding="utf-8"))
    if reasons := {*sweep.failed.values(), *sweep.not_run.values()}:
        sys.exit("\n".join(reasons))
    if seed == record.SEED:
        w = Decay(**sweep.results[runs[0].key].chosen)
        run = record.real_run("CIFAR-10 full CNN", of_papg, device, KEEP, w, pretrain_epochs=pretraining // 2)
        record.save(run, arguments.out, "experiments", 4)


if __name__ == "__main__":
    main()
