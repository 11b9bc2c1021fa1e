"""Learns the rules that a system's traces follow, checks new traces, and predicts what comes next.

>>> import tracelore
>>> model = tracelore.learn([["open", "read", "close"]] * 50)
>>> model.check([["open", "read"]]).flagged_traces
1

`tracelore.dask` does the same for logs that are too large for one machine.
"""

from ._arguments import Duration
from ._errors import Error, InputError, ModelError, Note
from ._input import Data, ReadOptions
from ._jobs import check, inspect, mine, patterns, rank
from ._model import Model, learn
from ._native import VERSION as __version__
from ._results import Findings, Patterns, Predictions, Ranking, Rows
from ._rows import Behaviour, Finding, Instance, Next, Pattern, Prediction, Ranked, Rule

__all__ = [
    "Behaviour",
    "Data",
    "Duration",
    "Error",
    "Finding",
    "Findings",
    "InputError",
    "Instance",
    "Model",
    "ModelError",
    "Next",
    "Note",
    "Pattern",
    "Patterns",
    "Prediction",
    "Predictions",
    "Ranked",
    "Ranking",
    "ReadOptions",
    "Rows",
    "Rule",
    "__version__",
    "check",
    "inspect",
    "learn",
    "mine",
    "patterns",
    "rank",
]
