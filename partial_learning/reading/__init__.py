"""From a user's file to labels and features."""

from partial_learning.reading._read_dataset import read_dataset

__all__ = ["read_dataset"]
