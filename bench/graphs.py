"""Synthetic graphs: about 1.1 KB a node, Zipf words, six claims in ten dead, long chains."""

import itertools
import random
import string
from pathlib import Path

CAUSES = ["no_signal", "cost_hurdle", "structural_blocker", "selection_bias", "weak_baseline"]
TAGS = [f"topic-{number}" for number in range(20)]
GATES = [f"gate-{number}" for number in range(12)]
QUESTION = "question-main"
CONFIG = f"""\
name: benchmark
node_types: [question, source, idea, hypothesis, experiment, finding, gate]
statuses: [open, alive, dead, retracted, superseded, active]
tags: [{", ".join(TAGS)}]
rules:
  - {{id: gated, when_status: alive, when_type: [hypothesis, finding],
     require_edge: "kn:survivedGate"}}
  - id: explained
    when_status: [dead, retracted]
    require_sections: [Why it died, What would reopen this]
    require_field_one_of: {{cause: [{", ".join(CAUSES)}]}}
  - {{id: powered, when_status: [alive, dead], when_type: [hypothesis, finding],
     require_result_min: {{n_independent: 30}}}}
  - id: grounded
    when_status: alive
    require_edge_target: {{rel: "prov:wasDerivedFrom", status: [alive, active]}}
"""


class Writer:
    def __init__(self, seed: int = 7) -> None:
        self.random = random.Random(seed)
        consonants = [letter for letter in string.ascii_lowercase if letter not in "aeiouchjqwxy"]
        self.lexicon = [
            "".join(
                self.random.choice(consonants) + self.random.choice("aeiou")
                for _ in range(self.random.randint(2, 4))
            )
            for _ in range(8000)
        ]
        self._zipf = list(itertools.accumulate(1 / (rank + 1) for rank in range(8000)))

    def prose(self, length: int) -> str:
        return " ".join(self.random.choices(self.lexicon, cum_weights=self._zipf, k=length))

    def graph(self, root: Path, size: int) -> list[str]:
        """Write a valid graph, and give the ids of its alive claims."""
        (root / "nodes").mkdir(parents=True)
        (root / "graph.yaml").write_text(CONFIG)
        texts = {QUESTION: f"type: question\nstatus: active\n---\n# {self.prose(8)}?\n"}
        for gate in GATES:
            body = self._body({"The rule": 30, "Why it exists": 30})
            texts[gate] = f"type: gate\nstatus: active\n---\n{body}"
        for name, text in texts.items():
            (root / f"nodes/{name}.md").write_text(f"---\nid: {name}\n{text}")
        alive = [QUESTION]
        for number in range(size - len(texts)):
            name = f"hyp-{number:06}"
            status = self.random.choice(["dead"] * 6 + ["alive"] * 3 + ["open"])
            text = self._claim(number, status, parent=self.random.choice(alive[-50:]))
            (root / f"nodes/{name}.md").write_text(f"---\nid: {name}\n{text}")
            alive += [name] * (status == "alive")
        return alive[1:]

    def _claim(self, number: int, status: str, parent: str) -> str:
        pick = self.random
        text = (
            f"type: hypothesis\nstatus: {status}\n"
            f"created: 2026-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}\n"
            f"tags: [{', '.join(pick.sample(TAGS, 2))}]\n"
            f"links:\n  - {{rel: prov:wasDerivedFrom, to: {parent}}}\n"
        )
        sections = {"Claim": 60}
        if status != "open":
            rel = "kn:survivedGate" if status == "alive" else "kn:killedByGate"
            text += (
                f"  - {{rel: {rel}, to: {pick.choice(GATES)}}}\n"
                f"repro:\n  script: experiments/try_{number}.py\n"
                f"  cmd: python experiments/try_{number}.py --seed {pick.randrange(100)}\n"
                f"results:\n  accuracy: {pick.random():.3f}\n  baseline: {pick.random():.3f}\n"
                f"  n_independent: {pick.randint(30, 5000)}\n"
            )
        if status == "dead":
            text += f"cause: {pick.choice(CAUSES)}\n"
            sections |= {"Why it died": 45, "What would reopen this": 20}
        return f"{text}---\n{self._body(sections)}"

    def _body(self, sections: dict[str, int]) -> str:
        parts = (f"\n## {heading}\n{self.prose(length)}\n" for heading, length in sections.items())
        return f"# {self.prose(9)}\n{''.join(parts)}"
