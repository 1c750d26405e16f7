"""What every estimator is built on: inputs, networks, the training loop, solvers and storage."""
