"""A log on a Dask cluster, in partitions that each hold whole cases.

Everything on a worker is the result of a task, never scattered data, so Dask can make it again when a
worker dies.
"""

import functools
import itertools
import json
import math
import operator
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

from dask import delayed
from distributed import Client, Future

from . import _native
from ._errors import InputError, warn
from ._input import is_instance, is_path, source

# About 40 MB. Smaller partitions would spend their time on summaries.
_PARTITION_EVENTS = 2_000_000
# The most pieces into which one task cuts a partition, and the most summaries that one merges.
_FAN_OUT = 16
_FAN_IN = 8

Shards: TypeAlias = list[tuple[int, _native.Draft]]
"""Parts of the user's partitions, each with the number of the one that it is from."""


@dataclass
class Partitions:
    client: Client
    logs: list[Future]
    like: _native.Log
    """No traces, but the schema and the reading options of all."""

    def map(self, function: Callable[[_native.Log, Any], object], shared: object) -> list[Future]:
        """Calls a function on each partition. `shared` travels to the scheduler once."""
        shared = _share(self.client, shared)
        return [self.client.submit(function, log, shared, pure=False) for log in self.logs]

    def run(self, name: str, round: bytes) -> bytes:
        """One round of learning: the merged summaries of all partitions."""
        job = _share(self.client, (name, round))
        summaries = (self.client.submit(_summarise, log, job, pure=False) for log in self.logs)
        return bytes(_reduce(self.client, _merge_summaries, summaries, job).result())


@contextmanager
def partitioned(client: Client, data: Any, reading: str, with_lines: bool) -> Iterator[Partitions]:
    """Reads the user's partitions and brings each case together."""
    bundles = _read(client, data, reading)
    survey = _reduce(client, _merge_surveys, client.map(_survey, bundles, pure=False)).result()
    if survey is None:
        raise InputError("there are no events to read")
    reading = survey.settle(reading)
    like = survey.gather([], reading)
    warn(like.notes)
    rows = client.gather(client.map(_rows, bundles, pure=False)) if with_lines else None
    plan = _share(client, (survey, reading, rows and [0, *itertools.accumulate(rows)]))

    wanted = max(sum(client.nthreads().values()), math.ceil(survey.events / _PARTITION_EVENTS))
    count = min(wanted, len(bundles))
    if survey.has_case_ids:
        groups = _shuffle(client, bundles, count, 1)
    else:
        groups = [bundles[start::count] for start in range(count)]
    logs = [client.submit(_gather, group, plan, pure=False) for group in groups]
    # Dask keeps the result of every future that is alive.
    del bundles, groups
    try:
        yield Partitions(client, logs, like)
    finally:
        client.cancel(logs)


def _read(client: Client, data: Any, reading: str) -> list[Future]:
    """As in one process, the start of the log says what its numbers and its dates mean."""
    first, *rest = _parts(data)
    start = client.compute(delayed(_draft, pure=False)(first, 0, reading))
    survey = client.submit(_survey, start, pure=False).result()
    if survey is not None and survey.time_format is not None:
        options = json.loads(reading)
        options.setdefault("earlier", {}).setdefault("time_format", survey.time_format)
        reading = json.dumps(options)
    drafts = [delayed(_draft, pure=False)(part, number, reading) for number, part in enumerate(rest, 1)]
    return [start, *client.compute(drafts)]


def _parts(data: Any) -> list[Any]:
    if is_instance(data, "dask.dataframe", "DataFrame"):
        return list(data.to_delayed())
    paths: list[Any] = [data] if is_path(data) or not isinstance(data, Iterable) else list(data)
    if hasattr(data, "columns") or not all(map(is_path, paths)) or "-" in map(os.fspath, paths):
        raise TypeError("a log on a cluster is a list of files or directories, or a Dask data frame")
    if not (files := _native.files(paths)):
        raise InputError("there are no events to read")
    return files


def _shuffle(client: Client, bundles: list[Future], count: int, unit: int) -> list[list[Future]]:
    """At least `count` groups of bundles, with all of a case in one group.

    Each stage cuts by one digit of the cases' hashes, so the tasks do not grow with the square of the
    number of partitions.
    """
    if count == 1:
        return [bundles]
    stages = math.ceil(math.log(count, _FAN_OUT))
    fan = math.ceil(count ** (1 / stages))
    cut = client.map(_scatter, bundles, count=fan, unit=unit, pure=False)
    groups = []
    for digit in range(fan):
        shards = client.map(operator.itemgetter(digit), cut, key="shard", pure=False)
        if count > fan:
            shards = client.map(_join, _batches(shards, fan), pure=False)
        groups += _shuffle(client, shards, math.ceil(count / fan), unit * fan)
    return groups


def _reduce(
    client: Client, merge: Callable[..., object], futures: Iterable[Future], *shared: Future
) -> Future:
    """Merges neighbours in a tree, on the workers."""
    level = list(futures)
    while len(level) > 1:
        level = [client.submit(merge, batch, *shared, pure=False) for batch in _batches(level, _FAN_IN)]
    return level[0]


def _batches(items: list[Future], size: int) -> list[list[Future]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _share(client: Client, value: object) -> Future:
    return client.submit(functools.partial(_identity, value), pure=False)


# What follows runs on the workers.


def _identity(value: object) -> object:
    return value


def _draft(data: Any, number: int, reading: str) -> Shards:
    try:
        draft = source(data, reading).draft(reading)
    except InputError as error:
        if is_path(data):
            raise
        raise InputError(f"partition {number} of {error}", error.file, error.line) from None
    return [] if draft is None else [(number, draft)]


def _survey(shards: Shards) -> _native.Survey | None:
    return _merge_surveys([draft.survey() for _, draft in shards])


def _merge_surveys(surveys: list[_native.Survey | None]) -> _native.Survey | None:
    found = [survey for survey in surveys if survey is not None]
    return functools.reduce(_native.Survey.merge, found) if found else None


def _rows(shards: Shards) -> int:
    return sum(draft.rows for _, draft in shards)


def _scatter(shards: Shards, count: int, unit: int) -> list[Shards]:
    cut = [(number, draft.scatter(count, unit)) for number, draft in shards]
    return [[(number, pieces[digit]) for number, pieces in cut] for digit in range(count)]


def _join(bundles: list[Shards]) -> Shards:
    return list(itertools.chain.from_iterable(bundles))


def _gather(bundles: list[Shards], plan: tuple[_native.Survey, str, list[int] | None]) -> _native.Log:
    survey, reading, rows_before = plan
    shards = [(draft, rows_before[number] if rows_before else None) for number, draft in _join(bundles)]
    return survey.gather(shards, reading)


def _summarise(log: _native.Log, job: tuple[str, bytes]) -> bytes:
    return log.summarise(*job)


def _merge_summaries(summaries: list[bytes], job: tuple[str, bytes]) -> bytes:
    return _native.merge_summaries(*job, summaries)
