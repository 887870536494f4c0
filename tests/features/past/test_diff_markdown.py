def test_experiments_stand_under_their_claims_with_rounded_numbers(lab):
    lab.node("wins", type="hypothesis", status="open")
    lab.node("loses", type="hypothesis", status="open")
    lab.node("other", results="{n: 1}")
    lab.save()
    gain = "{gain: 0.03128741234567891, gain_se: 0.00412}"
    lab.node("good", "kn:tests=wins", type="experiment", results=gain)
    lab.node("bad", "kn:tests=loses", type="experiment", results="{gain: -0.2}")
    lab.node("loose", type="experiment")
    lab.graph.update("wins", status="alive")
    lab.graph.update("loses", status="dead")
    lab.graph.update("other", results={"loss": 0.12345678901234566})
    died, alive, finished, results = lab.cli("diff", "HEAD", "--format", "markdown").out.split(
        "\n## "
    )
    assert "Experiment: About bad (bad): gain: -0.2" in died
    assert "(good): gain: 0.031 ± 0.004" in alive
    assert "bad" not in alive + finished
    assert "(loose, experiment, finished, new)" in finished
    assert "other: loss = 0.1235\n" in results
    assert "bad" in [node["id"] for node in lab.cli("diff", "HEAD", "--json").json["confirmed"]]
