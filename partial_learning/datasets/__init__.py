"""The digits, and public data sets that are downloaded once."""

from partial_learning._core.annotations import Annotations
from partial_learning._core.dataset import Dataset
from partial_learning.datasets._registry import load_dataset

__all__ = ["Annotations", "Dataset", "load_dataset"]
