import pytest


def warned(lab, earlier, title):
    for number, each in enumerate(earlier):
        lab.node(f"hyp-{number}", status="dead", body=f"# {each}\n")
    filed = lab.graph.commit("hyp-new", type="hypothesis", title=title, dry_run=True)
    return [other.title for other in filed.similar or ()]


@pytest.mark.parametrize(
    ("earlier", "title"),
    [
        ("Set momentum to 0.3", "Set input noise to 0.3"),
        ("Set output noise to 0.3", "Set input noise to 0.3"),
        ("Increase the width from 64 to 128", "Increase the batch from 64 to 128"),
        ("Random forest vs RBF baseline", "Dropout vs RBF baseline"),
        ("Linear kernel vs RBF baseline", "Polynomial kernel vs RBF baseline"),
        ("Boosting beats the tuned RBF SVM baseline", "Bagging beats the tuned RBF SVM baseline"),
        ("Mixup on CIFAR-10 with ResNet-18", "Cutout on CIFAR-10 with ResNet-18"),
        ("embedding LR 0.6 to 0.8", "embedding WD 0.6 to 0.8"),
        ("Muon beta2 0.95 to 0.9", "Adam beta2 0.95 to 0.9"),
        ("Tie the weights (much worse, as feared)", "Drop the mask (much worse, as feared)"),
        ("Mixup: worse, val loss 2.3 vs 2.2", "Cutout: worse, val loss 2.4 vs 2.2"),
        ("Try 2", "Try 3"),
    ],
)
@pytest.mark.parametrize("others", [[], ["Prune the tree", "Cache the distances"]])
def test_titles_that_share_only_their_form_do_not_warn(lab, earlier, title, others):
    assert warned(lab, [earlier, *others], title) == []


@pytest.mark.parametrize(
    ("earlier", "title"),
    [
        ("Label smoothing improves calibration on CIFAR", "Does label smoothing help calibration?"),
        (
            "Learning rate warmup stabilises training",
            "Warm up the learning rate for stable training",
        ),
        ("Pruning attention heads", "Prune the attention head"),
        ("Random forest vs RBF baseline", "Random forests against the RBF baseline"),
        ("Set momentum to 0.3", "Raise momentum to 0.9"),
        ("slice_num 32 to 48 for finer resolution", "Set slice_num=64 in the physics attention"),
        ("学习率预热没有帮助", "学习率预热没有帮助吗"),
    ],
)
def test_a_rewording_warns(lab, earlier, title):
    assert warned(lab, [earlier, "Dropout vs RBF baseline"], title) == [earlier]


def test_words_that_many_titles_share_are_no_evidence(lab):
    things = [
        "mixup",
        "cutout",
        "dropout",
        "pruning",
        "warmup",
        "clipping",
        "distillation",
        "smoothing",
        "ensembles",
    ]
    earlier = [f"Tiny vision transformer: {thing}" for thing in things]
    assert warned(lab, earlier, "Tiny vision transformer: quantisation") == []
    assert warned(lab, earlier, "Tiny vision transformer: late warmup") == [earlier[4]]


def test_a_node_without_a_title_goes_by_its_id(lab):
    lab.node("hyp-label-smoothing", status="dead", body="")
    filed = lab.graph.commit("hyp-new", type="hypothesis", title="Smoothed labels")
    assert [other.id for other in filed.similar] == ["hyp-label-smoothing"]
