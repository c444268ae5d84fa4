"""Compresses text with a language model, and gets it back on another machine.

The compressor predicts all tokens in one batched pass, and the decompressor predicts them one by one through the cache.
A range coder turns to nonsense at the first probability that differs, so the two must agree in every bit.

    python compress.py compress notes.txt notes.lm
    python compress.py decompress notes.lm notes.txt
    python compress.py compare notes.txt
"""

import argparse
import contextlib
import hashlib
import lzma
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import constriction
import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer

import samebits
import samebits.torch

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The text is cut into rows that are predicted apart. A batch of them has 400 MB of logits.
ROW_TOKENS, BATCH_ROWS = 256, 8
# A mark, the number of tokens, and the start of the text's SHA-256.
HEADER, MARK = struct.Struct("<4sI8s"), b"SBLM"
CATEGORICAL = constriction.stream.model.Categorical(perfect=False)


class Refusal(Exception):
    """The message is for the user."""


class Codec:
    def __init__(self) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(MODEL)
        self.model: Any = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)

    def text_of(self, tokens: list[int]) -> bytes:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)).encode()

    def first_column(self, tokens: int) -> torch.Tensor:
        return torch.full((-(-tokens // ROW_TOKENS), 1), self.tokenizer.bos_token_id)

    def compress(self, text: bytes) -> bytes:
        tokens = self.tokenizer.encode(text.decode(errors="replace"), add_special_tokens=False, verbose=False)
        if self.text_of(tokens) != text:
            raise Refusal("the file is not UTF-8 text that the model's tokens can spell")
        encoder = constriction.stream.queue.RangeEncoder()
        for first in tqdm(range(0, len(tokens), BATCH_ROWS * ROW_TOKENS), "compressing", unit="batch"):
            batch = torch.tensor(tokens[first : first + BATCH_ROWS * ROW_TOKENS])
            rows = torch.nn.utils.rnn.pad_sequence(list(batch.split(ROW_TOKENS)), batch_first=True)
            logits = self.model(torch.cat([self.first_column(len(batch)), rows[:, :-1]], 1), use_cache=False).logits
            for place in range(rows.shape[1]):
                column = batch[place::ROW_TOKENS]  # The last row may have ended.
                encoder.encode(column.int().numpy(), CATEGORICAL, logits[: len(column), place].softmax(-1).numpy())
        words = encoder.get_compressed().astype("<u4").tobytes()
        return HEADER.pack(MARK, len(tokens), hashlib.sha256(text).digest()) + bytes(words)

    def decompress(self, data: bytes) -> bytes:
        if len(data) < HEADER.size or len(data) % 4 or not data.startswith(MARK):
            raise Refusal("the file was not made by compress, or has been cut short")
        _, count, digest = HEADER.unpack_from(data)
        decoder = constriction.stream.queue.RangeDecoder(
            np.frombuffer(data, "<u4", offset=HEADER.size).astype(np.uint32)
        )
        tokens: list[int] = []
        with tqdm(desc="decompressing", total=count, unit="token") as progress:
            while len(tokens) < count:
                batch = torch.zeros(min(count - len(tokens), BATCH_ROWS * ROW_TOKENS), dtype=torch.int64)
                last, cache = self.first_column(len(batch)), None
                for place in range(min(ROW_TOKENS, len(batch))):
                    step = self.model(last, past_key_values=cache, use_cache=True)
                    column, cache = batch[place::ROW_TOKENS], step.past_key_values
                    try:
                        found = decoder.decode(CATEGORICAL, step.logits[: len(column), 0].softmax(-1).numpy())
                    except AssertionError as error:
                        raise Refusal(f"the data stopped making sense after {progress.n} tokens") from error
                    last[: len(column), 0] = column.copy_(torch.from_numpy(found))
                    progress.update(len(column))
                tokens += batch.tolist()
        text = self.text_of(tokens)
        if not hashlib.sha256(text).digest().startswith(digest):
            raise Refusal("the text that came out is not the one that went in")
        return text


def compare(path: Path) -> int:
    """Each step runs in a process of its own, and the second on other kernels and threads."""
    older = "avx2" if samebits.supported_isas()[0] == "avx512" else "portable"
    elsewhere = os.environ | {
        "SAMEBITS_ISA": older,
        "ATEN_CPU_CAPABILITY": older.replace("portable", "default"),
        "OMP_NUM_THREADS": "1",
    }
    text = path.read_bytes()
    print(f"{path}: {len(text)} bytes; {len(lzma.compress(text, preset=9 | lzma.PRESET_EXTREME))} with xz")
    survived = {}
    for engine, flags in (("samebits", []), ("plain PyTorch", ["--plain"])):
        with tempfile.TemporaryDirectory() as folder:
            packed, unpacked = Path(folder, "packed"), Path(folder, "unpacked")
            if subprocess.run([sys.executable, __file__, *flags, "compress", path, packed]).returncode != 0:
                return 1
            subprocess.run([sys.executable, __file__, *flags, "decompress", packed, unpacked], env=elsewhere)
            survived[engine] = unpacked.exists() and unpacked.read_bytes() == text
            outcome = "came back" if survived[engine] else "was lost"
            print(f"{engine}: {packed.stat().st_size} bytes, and the text {outcome}", flush=True)
    return 0 if survived["samebits"] else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--plain", action="store_true", help="use PyTorch's own kernels")
    parser.add_argument("action", choices=["compress", "decompress", "compare"])
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path, nargs="?")
    given = parser.parse_args()
    if (given.output is None) != (given.action == "compare"):
        parser.error("compress and decompress take two files, and compare takes one")
    try:
        if given.action == "compare":
            return compare(given.input)
        data = given.input.read_bytes()
        # The model computes its rotary frequencies as it loads, so that happens in the mode too.
        with contextlib.nullcontext() if given.plain else samebits.torch.mode(), torch.no_grad():
            result = getattr(Codec(), given.action)(data)
        given.output.write_bytes(result)
    except (Refusal, OSError) as error:
        print(f"{given.input}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
