"""Compare two ways to plan a round trip through 100 stops, on seeded random maps.

    python tours.py METHOD BASELINE [MAPS]

Cost is counted in distance look-ups and not in seconds, so every machine gives the same numbers.
"""

import json
import math
import os
import random
import statistics
import sys

STOPS = 100


class Map:
    def __init__(self, seed):
        draw = random.Random(seed).random
        self.stops = [(draw() * 1000, draw() * 1000) for _ in range(STOPS)]
        self.table = [[round(math.dist(a, b)) for b in self.stops] for a in self.stops]
        self.lookups = 0

    def gap(self, a, b):
        self.lookups += 1
        return self.table[a][b]

    def length(self, tour):
        return sum(self.table[tour[at - 1]][stop] for at, stop in enumerate(tour))


def nearest(area, start=0):
    tour, left = [start], [stop for stop in range(STOPS) if stop != start]
    while left:
        tour.append(min(left, key=lambda stop: area.gap(tour[-1], stop)))
        left.remove(tour[-1])
    return tour


def by_remoteness(area):
    return sorted(range(STOPS), key=lambda stop: sum(area.table[stop]))


def swaps(area, tour):
    """Each reversal of a stretch that shortens the tour as it then stands."""
    for i in range(STOPS - 1):
        for j in range(i + 2, STOPS - (i == 0)):
            a, b, c, d = tour[i], tour[i + 1], tour[j], tour[(j + 1) % STOPS]
            saving = area.gap(a, b) + area.gap(c, d) - area.gap(a, c) - area.gap(b, d)
            if saving > 0:
                yield saving, i + 1, j + 1


def uncross(area, tour, steepest=False):
    length = None
    while length != (length := area.length(tour)):
        found = swaps(area, tour)
        for _, i, j in sorted(found)[-1:] if steepest else found:
            tour[i:j] = reversed(tour[i:j])
    return tour


def relocate(area, tour):
    length = None
    while length != (length := area.length(tour)):
        for stop in range(STOPS):
            tour.remove(stop)
            detours = [
                area.gap(a, stop) + area.gap(stop, b) - area.gap(a, b)
                for a, b in zip(tour[-1:] + tour[:-1], tour, strict=True)
            ]
            tour.insert(detours.index(min(detours)), stop)
    return tour


METHODS = {
    "nearest": nearest,
    "centre-start": lambda area: nearest(area, by_remoteness(area)[0]),
    "edge-start": lambda area: nearest(area, by_remoteness(area)[-1]),
    "restarts": lambda area: min((nearest(area, s) for s in range(16)), key=area.length),
    "uncross": lambda area: uncross(area, nearest(area)),
    "steepest": lambda area: uncross(area, nearest(area), steepest=True),
    "relocate": lambda area: relocate(area, nearest(area)),
    "both": lambda area: relocate(area, uncross(area, nearest(area))),
    "both-reversed": lambda area: uncross(area, relocate(area, nearest(area))),
    "both-unordered": lambda area: relocate(area, uncross(area, list(range(STOPS)))),
    "both-uncross": lambda area: uncross(area, METHODS["both"](area)),
}


def measure(method, maps):
    areas = [Map(seed) for seed in range(maps)]
    lengths = [area.length(METHODS[method](area)) for area in areas]
    return lengths, statistics.mean(area.lookups for area in areas)


def compare(method, baseline, maps="30"):
    (ours, cost), (theirs, their_cost) = measure(method, int(maps)), measure(baseline, int(maps))
    gains = [100 * (1 - a / b) for a, b in zip(ours, theirs, strict=True)]
    results = {"maps": len(gains), "gain_pct": round(statistics.mean(gains), 2)}
    if len(gains) > 1:
        results["gain_se"] = round(statistics.stdev(gains) / math.sqrt(len(gains)), 2)
        results["length"] = round(statistics.mean(ours))
    return results | {"lookups": round(cost), "baseline_lookups": round(their_cost)}


if __name__ == "__main__":
    report = json.dumps(compare(*sys.argv[1:]))
    print(report)
    if path := os.environ.get("KNOTEN_RESULTS"):
        with open(path, "w") as file:
            file.write(report)
