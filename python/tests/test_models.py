"""Well-known models convert unchanged, compute what PyTorch computes, and give an example one result."""

import pytest
import torch
from cases import assert_same_bits
from models import BUILDERS
from torch import nn

import samebits.torch as sb


def main_output(result):
    return result if isinstance(result, torch.Tensor) else next(iter(result.values()))


def built(name):
    torch.manual_seed(0)
    model, make_inputs = BUILDERS[name]()
    inputs = make_inputs(3)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
        if isinstance(module, nn.Linear) and not module.weight.any():
            module.reset_parameters()
    with torch.no_grad():
        model.train()(**make_inputs(4))  # Without statistics of its own, a deep network's signal dies out.
    return model.eval(), inputs


@pytest.mark.parametrize("name", BUILDERS)
def test_a_model_converts_and_gives_an_example_the_same_bits_in_any_batch(name):
    model, inputs = built(name)
    converted = sb.convert(model, inputs)
    result = main_output(converted(**inputs))
    expected = main_output(model(**inputs))
    torch.testing.assert_close(result, expected, rtol=0, atol=2e-3 * expected.abs().max().item())
    assert not torch.equal(result[0], result[1])

    last = {
        key: value[2:].clone(memory_format=torch.channels_last if value.dim() == 4 else torch.contiguous_format)
        for key, value in inputs.items()
    }
    with torch.no_grad():
        assert_same_bits(main_output(converted(**last)), result[2:])
    with torch.inference_mode(), sb.mode():
        assert_same_bits(main_output(model(**inputs)), result)


@pytest.mark.parametrize("name", ["convnext", "timm_vit", "LSTM", "llama", "whisper"])
def test_a_model_can_be_built_in_the_mode(name):
    def state():
        torch.manual_seed(0)
        return torch.cat([each.flatten() for each in BUILDERS[name]()[0].state_dict().values()])

    ours, theirs = sb.mode()(state)(), state()
    assert not torch.equal(ours, theirs)
    torch.testing.assert_close(torch.std_mean(ours), torch.std_mean(theirs), rtol=0.05, atol=0.01)


@pytest.mark.parametrize("name", ["gpt2", "llama", "t5"])
@pytest.mark.parametrize("options", [{}, {"num_beams": 3}, {"do_sample": True, "top_k": 9, "top_p": 0.9}], ids=str)
def test_generate_gives_the_same_scores_with_and_without_its_cache(name, options):
    model, inputs = built(name)
    converted = sb.convert(model)
    runs = []
    for use_cache in (True, False):
        torch.manual_seed(0)
        settings = {"max_new_tokens": 4, "output_logits": True, "return_dict_in_generate": True, "use_cache": use_cache}
        runs.append(converted.generate(inputs["input_ids"], **settings, **options))
    assert torch.equal(runs[0].sequences, runs[1].sequences)
    assert_same_bits(*(torch.stack(run.logits) for run in runs))
