"""What the page says of noise."""


def test_a_record_within_noise_is_marked_and_has_its_reruns(lab, visit):
    lab.config("name: lab\nmetrics:\n  loss: {goal: min}\n")
    run = {"type": "run", "status": "kept", "series": "night", "metric": "loss"}
    lab.node("a", step=1, results="{loss: 1.0}", knoten="{noise: 0.1}", **run)
    lab.node("b", "kn:builtOn=a", step=2, results="{loss: 0.9}", **run)
    lab.node("again", "mp:supports=b", type="replication", results="{loss: 1.05}")
    text = visit(lab.graph).inner_text("body")
    assert "0.1 within noise; reruns gave 1.05" in text
    record = visit(None, "overview/b").inner_text("aside")
    assert "0.1) within noise, no later run was kept; reruns gave 1.05" in record
    assert "loss 1, 1 later run was kept" in record
