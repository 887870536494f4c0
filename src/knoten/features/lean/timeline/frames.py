"""How every claim stood after some of a history's commits."""

from __future__ import annotations

from typing import NamedTuple

from knoten.analysis.effective import limits
from knoten.analysis.grounds import Grounds
from knoten.features.claims.history.history import History
from knoten.features.claims.history.replay import Replay, Step
from knoten.features.claims.standing import Standing, standing
from knoten.model.node import Link
from knoten.model.vocabulary import Vocabulary

MOST_FRAMES = 60


class Frame(NamedTuple):
    """The graph just after a step. A claim that no commit has mentioned yet is not in it."""

    step: Step
    skipped: int
    """How many steps since the frame before have no frame of their own."""
    claims: dict[str, Standing]
    links: list[Link]


def frames_of(history: History, words: Vocabulary) -> list[Frame]:
    """Up to `MOST_FRAMES` frames. The last one is the history's present state."""
    chosen = _chosen(list(history.replay().steps()))
    replay, frames = history.replay(), []
    mentioned: set[str] = set()
    skipped = 0
    for number, step in enumerate(replay.steps()):
        mentioned.update(step.subjects, (target for _, _, target in step.edges))
        if number in chosen:
            frames.append(Frame(step, skipped, *_state(replay, mentioned, words)))
            skipped = 0
        else:
            skipped += 1
    return frames


def _chosen(steps: list[Step]) -> set[int]:
    """The steps that get a frame: the last, then refutations, then others that are about claims."""
    if len(steps) <= MOST_FRAMES:
        return set(range(len(steps)))
    *earlier, _ = steps
    breaking = [number for number, step in enumerate(earlier) if step.broken]
    chosen = {len(earlier), *_evenly(breaking, MOST_FRAMES // 2)}
    others = [n for n, step in enumerate(earlier) if step.subjects and n not in chosen]
    return chosen | set(_evenly(others, MOST_FRAMES - len(chosen)))


def _evenly(numbers: list[int], most: int) -> list[int]:
    count = min(most, len(numbers))
    return [numbers[position * len(numbers) // count] for position in range(count)]


def _state(
    replay: Replay, mentioned: set[str], words: Vocabulary
) -> tuple[dict[str, Standing], list[Link]]:
    statuses, links, stated = replay.facts()
    grounds = Grounds(words, statuses, links, {}, stated)
    weakened, doubted = limits(grounds), grounds.in_question()
    claims = {
        key: standing(key, status, weakened, doubted)
        for key, status in statuses.items()
        if key in mentioned
    }
    return claims, links
