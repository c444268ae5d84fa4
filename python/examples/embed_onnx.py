"""Embeds a sentence with MiniLM's ONNX file, alone and in a padded batch, from Python and from the command.

Every way must give one digest. ONNX Runtime's are printed beside them.
"""

import argparse
import functools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import samebits
from samebits.onnx import InferenceSession

MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCE = "The same bits on every machine."
OTHERS = ["A short one.", "A much longer sentence makes the batch wide, so that the others are padded. " * 20]

Feeds = dict[str, Any]


def tokenize(tokenizer: Any, sentences: list[str]) -> Feeds:
    encoded = tokenizer.encode_batch(sentences)
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    return {name: np.array([getattr(each, field) for each in encoded], np.int64) for name, field in fields.items()}


def in_session(session: Any, feeds: Feeds) -> Any:
    return session.run(None, feeds)[0]


def in_command(command: str, path: str, feeds: Feeds) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        for name, array in feeds.items():
            np.save(Path(scratch, name), array)
        inputs = [f"{name}={scratch}/{name}.npy" for name in feeds]
        subprocess.run([command, "run", path, *inputs, "-o", scratch], check=True, stdout=subprocess.DEVNULL)
        return np.load(Path(scratch, "last_hidden_state.npy"))


def embedding(run: Callable[[Feeds], Any], feeds: Feeds) -> Any:
    """The mean of the first sentence's tokens."""
    return samebits.mean(run(feeds)[0, : feeds["attention_mask"][0].sum()], 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="samebits", help="the path of the command")
    arguments = parser.parse_args()
    path = hf_hub_download(MODEL, "onnx/model.onnx")
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(512)
    batches = tokenize(tokenizer, [SENTENCE]), tokenize(tokenizer, [SENTENCE, *OTHERS])
    ways: dict[str, Callable[[Feeds], Any]] = {
        "samebits": functools.partial(in_session, InferenceSession(path)),
        "samebits, portable, 3 threads": functools.partial(
            in_session, InferenceSession(path, threads=3, isa="portable")
        ),
        "samebits run": functools.partial(in_command, arguments.command, path),
        "ONNX Runtime": functools.partial(in_session, onnxruntime.InferenceSession(path)),
    }
    print(f"{'':32}{'alone':18}padded to {batches[1]['input_ids'].shape[1]} tokens")
    results = {name: [embedding(run, feeds) for feeds in batches] for name, run in ways.items()}
    for name, embeddings in results.items():
        print(f"{name:32}{'  '.join(samebits.digest(each)[:16] for each in embeddings)}")
    theirs = results.pop("ONNX Runtime")[0]
    print(f"The largest difference from ONNX Runtime's is {np.abs(results['samebits'][0] - theirs).max():.1e}.")
    if len({samebits.digest(each) for embeddings in results.values() for each in embeddings}) != 1:
        raise SystemExit("samebits gave more than one digest")


if __name__ == "__main__":
    main()
