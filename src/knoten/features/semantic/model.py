"""Text to a vector of its meaning, with a small sentence model. It needs the extra `semantic`."""

from __future__ import annotations

import os
from typing import Any

from knoten.errors import InvalidInput, StorageError, needing

with needing("semantic"):
    import numpy
    import numpy.typing
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

USUAL_MODEL = "Xenova/all-MiniLM-L6-v2"

Vector = numpy.typing.NDArray[numpy.float32]

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 256
_MOST_CHARACTERS = 16 * _MOST_TOKENS


class Model:
    def __init__(self, name: str | None) -> None:
        """`name` is a folder, or a repository on Hugging Face."""
        name = name or USUAL_MODEL
        folder = os.path.expanduser(name)
        weights, words = _in_folder(folder) if os.path.isdir(folder) else _from_hub(name)
        self.identity = f"{os.path.realpath(weights)} {os.path.getsize(weights)}"
        try:
            tokenizer = Tokenizer.from_file(words)
            # Its own file pads and cuts at 128.
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                weights, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime has no family of errors
            raise InvalidInput(f"the model cannot be loaded: {error}", path=name) from None
        self._inputs = [each.name for each in self._session.get_inputs()]

    def vector(self, text: str) -> Vector:
        """Of length 1. Texts go one by one: in a batch, quantising lets them sway each other."""
        tokens = self._tokenizer.encode(text[:_MOST_CHARACTERS].encode(errors="replace").decode())
        given = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: numpy.array([given[name]], numpy.int64) for name in self._inputs}
        mean: Any = self._session.run(None, feed)[0][0].mean(axis=0)
        return numpy.asarray(mean / numpy.linalg.norm(mean), numpy.float32)


def _in_folder(folder: str) -> tuple[str, str]:
    found = (path for name in _WEIGHTS if os.path.isfile(path := os.path.join(folder, name)))
    if (weights := next(found, None)) is None or not os.path.isfile(
        words := os.path.join(folder, _TOKENIZER)
    ):
        raise InvalidInput(f"a model's folder needs {_TOKENIZER} and {_WEIGHTS[-1]}", path=folder)
    return weights, words


def _from_hub(repository: str) -> tuple[str, str]:
    """Once it is here, the network is not asked again."""
    with needing("semantic"):
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name: str) -> str:
        known = try_to_load_from_cache(repository, name)
        return known if isinstance(known, str) else hf_hub_download(repository, name)

    try:
        return fetch(_WEIGHTS[0]), fetch(_TOKENIZER)
    except Exception as error:  # the hub's own errors, and those of its HTTP client
        cause = str(error).strip().partition("\n")[0]
        hint = "Set KNOTEN_MODEL to a folder that holds the model, or search without --semantic."
        raise StorageError(f"cannot get the model {repository}: {cause}", hint=hint) from None
