"""NumPy's scalars, and arrays and tensors of one element, are numbers."""

import pytest

from knoten import InvalidInput
from knoten.text.python_values import as_value

numpy = pytest.importorskip("numpy")


class Tensor:
    """What knoten sees of a tensor of PyTorch."""

    shape, dtype = (1, 1), "torch.float32"

    def item(self):
        return 0.3100000023841858


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        (numpy.float32(0.31), 0.31),
        (numpy.float16(0.31), 0.31),
        (numpy.float16(65504), 65500.0),
        (numpy.float64(0.1) + 0.2, 0.30000000000000004),
        (numpy.float32("inf"), float("inf")),
        (numpy.int64(3), 3),
        (numpy.bool_(True), True),
        (numpy.str_("adam"), "adam"),
        (numpy.array([[1e-5]], dtype="float32"), 1e-5),
        (Tensor(), 0.31),
    ],
)
def test_one_element_is_a_plain_value(given, plain):
    value = as_value(given, "loss")
    assert (value, type(value)) == (plain, type(plain))


def test_a_narrow_float_loses_nothing():
    numbers = numpy.random.default_rng(0).lognormal(0, 9, 500).astype("float32")
    assert [numpy.float32(as_value(number, "x")) for number in numbers] == list(numbers)


def test_commit_and_update_take_them_nested_too(lab):
    results = {"loss": numpy.float32(0.31), "val": {"folds": [numpy.int32(1), Tensor()]}}
    lab.graph.commit("a", type="experiment", results=results, fields={"n": numpy.int8(4)})
    lab.graph.update("a", results={"loss": Tensor(), "acc": numpy.array([0.5])})
    assert lab.graph.show("a").results == {"loss": 0.31, "val": {"folds": [1, 0.31]}, "acc": 0.5}
    assert "\nn: 4\n" in lab.text("a")
    with lab.refused("results.val.curve is an array of 3 elements"):
        lab.graph.commit("b", type="experiment", results={"val": {"curve": numpy.zeros(3)}})


def test_track_takes_them(lab):
    params, noise = {"width": numpy.int64(8), "layers": (2, 3)}, numpy.float32(0.1)
    with lab.graph.track("Wide", metric="loss:min", params=params, noise=noise) as run:
        run.log(loss=Tensor())
        with pytest.raises(InvalidInput, match="curve is an array of 0 elements"):
            run.log(curve=numpy.zeros(0))
    assert (run.run.value, run.run.params) == (0.31, {"width": 8, "layers": [2, 3]})
    assert "noise: 0.1\n" in lab.text(run.id)
