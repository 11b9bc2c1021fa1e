"""Seeded logs of the shapes that the benchmarks use."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

Trace = list[str]


def markov(types: int, traces: int, length: int, seed: int = 0) -> Iterator[Trace]:
    """Each event has four successors, with probabilities 0.7, 0.15, 0.1 and 0.05."""
    draw = random.Random(seed)
    successors = [draw.sample(range(types), 4) for _ in range(types)]
    for _ in range(traces):
        event, trace = draw.randrange(types), []
        for choice in draw.choices(range(4), [0.7, 0.15, 0.1, 0.05], k=length):
            event = successors[event][choice]
            trace.append(f"e{event}")
        yield trace


def uniform(types: int, traces: int, length: int, seed: int = 0) -> Iterator[Trace]:
    """No rules at all."""
    draw, names = random.Random(seed), [f"e{event}" for event in range(types)]
    return (draw.choices(names, k=length) for _ in range(traces))


def pairs(types: int, traces: int, length: int, seed: int = 0) -> Iterator[Trace]:
    """Resources are opened and closed in random order, and all are closed by the end."""
    draw = random.Random(seed)
    for _ in range(traces):
        opened: dict[int, None] = {}
        trace: Trace = []
        while len(trace) + len(opened) < length:
            resource = draw.randrange(types // 2)
            trace.append(f"close{resource}" if resource in opened else f"open{resource}")
            if opened.pop(resource, True):
                opened[resource] = None
        yield trace + [f"close{resource}" for resource in draw.sample(list(opened), len(opened))]


def write_csv(path: Path, traces: Iterable[Trace], cases: bool = True) -> Path:
    """Without cases, the traces are one stream."""
    draw, now = random.Random(0), 0
    with path.open("w") as file:
        file.write("case,event,time\n" if cases else "event,time\n")
        for case, trace in enumerate(traces):
            prefix = f"c{case}," if cases else ""
            for event in trace:
                now += 1 + int(draw.random() * 20)
                file.write(f"{prefix}{event},{now}\n")
    return path


def write_texada(path: Path, traces: Iterable[Trace]) -> Path:
    path.write_text("".join("\n".join(trace) + "\n--\n" for trace in traces))
    return path


def write_xes(path: Path, traces: Iterable[Trace]) -> Path:
    def named(name: object) -> str:
        return f'<string key="concept:name" value="{name}"/>'

    with path.open("w") as file:
        file.write('<log xes.version="1.0">\n')
        for case, trace in enumerate(traces):
            events = "".join(f"<event>{named(event)}</event>\n" for event in trace)
            file.write(f"<trace>{named(case)}\n{events}</trace>\n")
        file.write("</log>\n")
    return path
