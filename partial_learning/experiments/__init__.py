"""The papers' experiments: one runner, one protocol, and a plan for each paper."""

from partial_learning.experiments._reproduce import reproduce

__all__ = ["reproduce"]
