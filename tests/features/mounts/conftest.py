import pytest

from tests.lab import Lab


@pytest.fixture
def bio(tmp_path):
    lab = Lab(
        tmp_path / "biology",
        "name: biology\nrelations: {needs: {inverse: neededBy, carries: [retracted]}}\n",
    )
    lab.node("assay", body="# The assay works\n")
    lab.node("binding", "needs=assay", body="# The compound binds\n")
    lab.node("cooling", status="dead", body="# Cooling the sample helps\n")
    return lab


@pytest.fixture
def ours(lab, bio):
    lab.config("name: lab\nmounts: {bio: ../biology}\ndatasets: {all: [root, north, bio]}\n")
    lab.node("drug", "prov:wasDerivedFrom=bio:binding", body="# The drug works\n")
    lab.node("north/dose", "kn:dependsOn=drug", body="# Cooling changes the dose\n")
    return lab
