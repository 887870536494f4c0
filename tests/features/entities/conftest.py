import pytest

from knoten import Graph
from tests.lab import Lab


@pytest.fixture
def lab(tmp_path):
    Graph.init("lab", parent=tmp_path, packs=["kg"], git=False)
    return Lab(tmp_path / "lab")


@pytest.fixture
def kg(lab):
    """LoRA, two methods that extend it in a line, and its paper."""
    kg = lab.graph.kg
    kg.create("paper", "Low-rank adaptation", entity_type="Paper")
    kg.create(
        "concept",
        "LoRA",
        description="Adapts by low rank.",
        tags=["PEFT"],
        properties={"year": 2021},
    )
    kg.create(
        "concept", "QLoRA", edges=[{"target_id": "LoRA", "relation": "extends", "weight": 0.8}]
    )
    kg.create(
        "concept", "DoRA", edges=[{"target_id": "QLoRA", "relation": "extends", "weight": 0.5}]
    )
    kg.link("LoRA", "Low-rank adaptation", "Introduced-By")
    return kg
