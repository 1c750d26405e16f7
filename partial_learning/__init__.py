"""Multi-label learning from imperfect annotation.

Names are imported on first use, so that the command line starts without waiting for torch.
"""

__version__ = "0.1.0"

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

_HOMES = {
    "Annotations": "datasets",
    "AutoLearner": "auto",
    "Dataset": "datasets",
    "History": "history",
    "NegativeMode": "missing",
    "PAPG": "papg",
    "PMLMD": "meta",
    "RankingBaseline": "ranking",
    "VerifiedKFold": "ranking",
    "add_candidates": "annotation",
    "evaluate": "metrics",
    "hide_positives": "annotation",
    "load_dataset": "datasets",
    "load_model": "saving",
    "load_results": "tables",
    "read_dataset": "reading",
    "reproduce": "experiments",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from .annotation import add_candidates as add_candidates
    from .annotation import hide_positives as hide_positives
    from .auto import AutoLearner as AutoLearner
    from .datasets import Annotations as Annotations
    from .datasets import Dataset as Dataset
    from .datasets import load_dataset as load_dataset
    from .experiments import reproduce as reproduce
    from .history import History as History
    from .meta import PMLMD as PMLMD
    from .metrics import evaluate as evaluate
    from .missing import NegativeMode as NegativeMode
    from .papg import PAPG as PAPG
    from .ranking import RankingBaseline as RankingBaseline
    from .ranking import VerifiedKFold as VerifiedKFold
    from .reading import read_dataset as read_dataset
    from .saving import load_model as load_model
    from .tables import load_results as load_results
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
