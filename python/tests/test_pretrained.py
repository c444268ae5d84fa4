"""Pretrained transformers have one digest under batching, padding and the cache, on any threads and instruction set."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.nn import functional as F
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

import samebits
import samebits.torch as sb

MINILM, SMOLLM = "sentence-transformers/all-MiniLM-L6-v2", "HuggingFaceTB/SmolLM2-135M-Instruct"
SENTENCE = "A sum of floats depends on its order, so fix the order."
# Of the sentence's last hidden states or logits, by model and by whether the order is fused.
DIGESTS = {
    (MINILM, False): "feb190e60b4a44186e22d5a4f5111212989214f4cee83a8a55257112dd5923e0",
    (MINILM, True): "a06bfd49848195d9bd03a20dd2ca59b580b009de9af149d5e1c5d9729bc7537a",
    (SMOLLM, False): "cb1c486f91186b27f16c0131370c2af04d46ef2e814d628fee19a74d076c0099",
    (SMOLLM, True): "acafca379b572ac8c7086db913072fe788e9c972102098c532e7dfc0693675c2",
}
each_model = pytest.mark.parametrize(("name", "fused"), DIGESTS)


@functools.cache
@sb.mode()
def loaded(name):
    model = (AutoModel if name == MINILM else AutoModelForCausalLM).from_pretrained(name, dtype=torch.float32)
    return model.requires_grad_(False), AutoTokenizer.from_pretrained(name)(SENTENCE, return_tensors="pt").input_ids


def digest_alone(name, fused):
    model, tokens = loaded(name)
    with sb.mode(fused=fused):
        return samebits.digest(model(tokens)[0][0])


@each_model
@pytest.mark.parametrize("threads", [1, 3])
def test_a_sentence_alone_has_the_pinned_digest(name, fused, threads):
    usual = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        assert digest_alone(name, fused) == DIGESTS[name, fused]
    finally:
        torch.set_num_threads(usual)


@pytest.mark.parametrize("name", [MINILM, SMOLLM])
def test_the_values_are_pytorchs_up_to_rounding(name):
    model, tokens = loaded(name)
    torch.testing.assert_close(sb.convert(model)(tokens)[0], model(tokens)[0], rtol=0, atol=1e-3)


@each_model
def test_it_has_that_digest_in_a_batch_padded_on_either_side_past_256_tokens(name, fused):
    model, tokens = loaded(name)
    length, starts = tokens.shape[1], [0, 270 - tokens.shape[1]]
    batch, mask = (
        torch.cat([F.pad(row, (start, 270 - length - start)) for start in starts])
        for row in (tokens, torch.ones_like(tokens))
    )
    with sb.mode(fused=fused):
        result = model(batch, attention_mask=mask, position_ids=(mask.cumsum(1) - 1).clamp(min=0))[0]
    for row, start in zip(result, starts, strict=True):
        assert samebits.digest(row[start : start + length]) == DIGESTS[name, fused]


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("piece", [1, 5])
def test_it_has_that_digest_in_pieces_and_token_by_token(fused, piece):
    model, tokens = loaded(SMOLLM)
    cache, logits = None, []
    with sb.mode(fused=fused):
        for some in tokens.split(piece, 1):
            step = model(some, past_key_values=cache, use_cache=True)
            cache = step.past_key_values
            logits.append(step.logits[0])
    assert samebits.digest(torch.cat(logits)) == DIGESTS[SMOLLM, fused]


@pytest.mark.parametrize("isa", samebits.supported_isas()[1:])
def test_it_has_that_digest_on_older_instruction_sets(isa):
    older = {"SAMEBITS_ISA": isa, "ATEN_CPU_CAPABILITY": isa.replace("portable", "default")}
    done = subprocess.run(
        [sys.executable, __file__], env=os.environ | older, check=True, stdout=subprocess.PIPE, text=True
    )
    assert done.stdout.split() == list(DIGESTS.values())


def test_a_text_survives_the_round_trip_through_a_language_model(tmp_path):
    example = [sys.executable, Path(__file__).parents[1] / "examples" / "compress.py"]
    text, packed, unpacked = (tmp_path / name for name in ("text", "packed", "unpacked"))
    text.write_text(f"{SENTENCE}\nThen the café has the same bits everywhere.\n", encoding="utf-8")
    subprocess.run([*example, "compress", text, packed], check=True)
    elsewhere = os.environ | {"SAMEBITS_ISA": samebits.supported_isas()[:2][-1], "OMP_NUM_THREADS": "1"}
    subprocess.run([*example, "decompress", packed, unpacked], env=elsewhere, check=True)
    assert unpacked.read_bytes() == text.read_bytes()
    assert packed.stat().st_size < text.stat().st_size / 2


if __name__ == "__main__":
    print(*(digest_alone(*key) for key in DIGESTS))
