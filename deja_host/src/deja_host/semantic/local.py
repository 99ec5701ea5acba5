"""The two small models that run on this machine. Each is a folder with an ONNX file and its tokenizer."""

import os
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from deja_hookspecs import stamp

from deja_host.errors import DejaError

from .vectors import Source, Vector

EMBEDDER, RERANKER = "embedder", "reranker"
GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"

_MOST_TOKENS = 192


@contextmanager
def needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise DejaError(f"the local model needs {error.name}; install deja with its extra `model`") from error


class Model:
    def __init__(self, folder: Path) -> None:
        # Otherwise ONNX Runtime reports to Microsoft as soon as it loads.
        os.putenv("ORT_DISABLE_TELEMETRY", "1")
        with needing_the_extra():
            import onnxruntime  # type: ignore[import-untyped]
            from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Texts are short, so several at once use the cores better than several threads on one.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            graph = (folder / GRAPH).read_bytes()
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # ONNX Runtime's errors share no narrower class.
            raise DejaError(f"cannot load the model in {folder}: {str(error).splitlines()[0]}") from error
        self.source = Source(None, f"{zlib.crc32(graph):08x}")

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        return [states.mean(axis=0).tolist() for states in self._outputs(texts)]

    def judge(self, question: str, passages: Sequence[str]) -> list[float]:
        """How well each passage answers the question, as a logit."""
        return [float(logits[0]) for logits in self._outputs([(question, text) for text in passages])]

    def _outputs(self, inputs: Sequence[str | tuple[str, str]]) -> list[Any]:
        with ThreadPoolExecutor(min(4, os.process_cpu_count() or 1)) as pool:
            return list(pool.map(self._output, inputs))

    def _output(self, text: str | tuple[str, str]) -> Any:
        tokens = self._tokenizer.encode(text)
        known = {
            "input_ids": tokens.ids,
            "token_type_ids": tokens.type_ids,
            "attention_mask": tokens.attention_mask,
        }
        feed = {wanted.name: [known[wanted.name]] for wanted in self._session.get_inputs()}
        return self._session.run(None, feed)[0][0]


def is_present(folder: Path) -> bool:
    return (folder / GRAPH).is_file() and (folder / TOKENIZER).is_file()


def load(folder: Path) -> Model:
    """A process reads each model once."""
    if not is_present(folder):
        raise DejaError(f"there is no model in {folder}; `deja embed --local` fetches it")
    return _load(folder, stamp(folder / GRAPH, folder / TOKENIZER))


@lru_cache(2)
def _load(folder: Path, version: str) -> Model:
    return Model(folder)
