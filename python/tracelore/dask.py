"""Learning from, and checking, a log that is too large for one machine. It needs `tracelore[dask]`.

The log is a list of files or directories, each file one partition, or a Dask data frame. The rows of a
case may be spread over any partitions. The result is that of one process reading them all.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

try:
    from distributed import Client, LocalCluster
except ImportError as error:
    raise ImportError("tracelore.dask needs Dask: pip install 'tracelore[dask]'") from error

from . import _native
from ._arguments import share
from ._input import ReadOptions, encode
from ._model import Model
from ._partitions import partitioned
from ._results import Findings

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["check", "learn", "local_cluster"]


def learn(
    data: Any,
    *,
    client: Client | None = None,
    tolerance: float = 0.1,
    false_alarms: float | None = None,
    faulty: float | None = None,
    **options: Unpack[ReadOptions],
) -> Model:
    """`tracelore.learn` on a cluster.

    Args:
        data: Paths that every worker can open, or a Dask data frame.
        client: By default Dask's current client, or else a local cluster that lasts for this call.
    """
    share("tolerance", tolerance)
    share("false_alarms", false_alarms or 0)
    reading = encode(options, None)
    with _cluster(client) as cluster, partitioned(cluster, data, reading, with_lines=False) as log:
        return Model(_native.Model.learn(log.like, tolerance, false_alarms, faulty, log.run))


def check(
    model: Model,
    data: Any,
    *,
    client: Client | None = None,
    listed: bool = False,
    all: bool = False,
    **options: Unpack[ReadOptions],
) -> Findings:
    """`Model.check` on a cluster. `data` and `client` are as for `learn`."""
    reading = encode(options, model._native)
    with _cluster(client) as cluster, partitioned(cluster, data, reading, with_lines=True) as log:
        return Findings(cluster.gather(log.map(_check, (model._native, listed, all))))


def _check(log: _native.Log, job: tuple[_native.Model, bool, bool]) -> str:
    model, listed, all = job
    return model.check(log, listed, all)


@contextmanager
def _cluster(client: Client | None) -> Iterator[Client]:
    with suppress(ValueError):
        client = client or Client.current()
    if client is not None:
        yield client
        return
    with local_cluster() as cluster, Client(cluster, set_as_default=False) as own:
        yield own


def local_cluster(**settings: Any) -> LocalCluster:
    """The default cluster: a process for each core, reachable only from this machine.

    Args:
        **settings: Further arguments of `distributed.LocalCluster`, such as `n_workers`.
    """
    private = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    return LocalCluster(**{"threads_per_worker": 1, **private, **settings})
