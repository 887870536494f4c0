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
    """A sentence model with its tokenizer, run on the CPU."""

    def __init__(self, name: str | None) -> None:
        """`name` is a folder, or a repository on Hugging Face."""
        name = name or USUAL_MODEL
        folder = os.path.expanduser(name)
        weights, tokenizer_file = _in_folder(folder) if os.path.isdir(folder) else _from_hub(name)
        self.identity = f"{os.path.realpath(weights)} {os.path.getsize(weights)}"
        """Tells this model's cached vectors from another's."""
        try:
            tokenizer = Tokenizer.from_file(tokenizer_file)
            # Its own file pads and cuts at 128.
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                weights, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime has no family of errors
            raise InvalidInput(f"the model cannot be loaded: {error}", path=name) from None
        self._inputs = [model_input.name for model_input in self._session.get_inputs()]

    def vector(self, text: str) -> Vector:
        """The embedding of a text, of length 1.

        Texts go one by one: in a batch, quantising lets them sway each other.
        """
        tokens = self._tokenizer.encode(text[:_MOST_CHARACTERS].encode(errors="replace").decode())
        inputs = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: numpy.array([inputs[name]], numpy.int64) for name in self._inputs}
        mean: Any = self._session.run(None, feed)[0][0].mean(axis=0)
        return numpy.asarray(mean / numpy.linalg.norm(mean), numpy.float32)


def _in_folder(folder: str) -> tuple[str, str]:
    """The paths of the weights and of the tokenizer in a model's folder."""
    candidates = (os.path.join(folder, name) for name in _WEIGHTS)
    weights = next(filter(os.path.isfile, candidates), None)
    tokenizer_file = os.path.join(folder, _TOKENIZER)
    if weights is None or not os.path.isfile(tokenizer_file):
        raise InvalidInput(f"a model's folder needs {_TOKENIZER} and {_WEIGHTS[-1]}", path=folder)
    return weights, tokenizer_file


def _from_hub(repository: str) -> tuple[str, str]:
    """The paths of a repository's weights and tokenizer. Only what is not cached is downloaded."""
    with needing("semantic"):
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name: str) -> str:
        cached = try_to_load_from_cache(repository, name)
        return cached if isinstance(cached, str) else hf_hub_download(repository, name)

    try:
        return fetch(_WEIGHTS[0]), fetch(_TOKENIZER)
    except Exception as error:  # the hub's own errors, and those of its HTTP client
        cause = str(error).strip().partition("\n")[0]
        hint = "Set KNOTEN_MODEL to a folder that holds the model, or search without --semantic."
        raise StorageError(f"cannot get the model {repository}: {cause}", hint=hint) from None
