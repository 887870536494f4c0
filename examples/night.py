"""Writes night.tsv: a scripted loop that tunes simulated annealing on one map of 60 stops.

Like an agent, it changes one setting at a time, and keeps whatever gave a shorter tour.
"""

import math
import random

_map = random.Random(0)
STOPS = [(_map.random(), _map.random()) for _ in range(60)]
START = {"steps": 2000, "temperature": 0.1, "reach": 30, "patience": 500, "seed": 1}
EDITS = [
    ("seed", 2), ("seed", 3), ("seed", 4), ("steps", 4000), ("patience", 1000), ("reach", 20),
    ("temperature", 0.2), ("steps", 8000), ("patience", 2000), ("reach", 40), ("temperature", 0.05),
    ("patience", 250), ("reach", 20), ("steps", 16000), ("temperature", 0.2), ("patience", 4000),
    ("reach", 25), ("temperature", 0.15), ("reach", 35),
]  # fmt: skip


def tour_length(steps, temperature, reach, patience, seed):
    """Reverses stretches of up to `reach` stops, until `patience` tries in a row were refused."""
    chance, tour, refused = random.Random(seed), list(STOPS), 0
    for step in range(steps):
        shift, end = int(chance.random() * len(tour)), 2 + int(chance.random() * (reach - 1))
        tour = tour[shift:] + tour[:shift]
        old = math.dist(tour[-1], tour[0]) + math.dist(tour[end - 1], tour[end])
        new = math.dist(tour[-1], tour[end - 1]) + math.dist(tour[0], tour[end])
        if new - old < -temperature * (1 - step / steps) * math.log(1 - chance.random()):
            tour[:end], refused = reversed(tour[:end]), 0
        elif (refused := refused + 1) > patience:
            break
    return sum(map(math.dist, tour, tour[1:] + tour[:1]))


settings, best = START, tour_length(**START)
print(f"length\tstatus\tdescription\n{best:.3f}\tkeep\tbaseline")
for name, value in EDITS:
    changed = settings | {name: value}
    length = tour_length(**changed)
    title = f"{name} {settings[name]} to {value}"
    print(f"{length:.3f}\t{'keep' if length < best else 'discard'}\t{title}")
    if length < best:
        settings, best = changed, length
