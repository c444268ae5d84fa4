"""Small configurations of well-known models. A builder gives a model, and a function that draws a batch for it."""

import functools

import timm
import torch
import torchvision.models as vision
import transformers as hf
from torch import nn

BUILDERS = {}


def images(*shape, name="x"):
    return lambda batch: {name: torch.randn(batch, *shape)}


def tokens(*names):
    return lambda batch: {name: torch.randint(3, 90, (batch, 11)) for name in names}


def add(name, build, inputs):
    BUILDERS[name] = lambda: (build(), inputs)


for name in (
    "resnet18",
    "mobilenet_v2",
    "mobilenet_v3_small",
    "shufflenet_v2_x0_5",
    "regnet_y_400mf",
    "efficientnet_b0",
):
    add(name, functools.partial(vision.get_model, name, num_classes=10), images(3, 40, 40))
add("densenet", lambda: vision.DenseNet(4, (2, 2, 2), 8), images(3, 40, 40))
add(
    "inception",
    lambda: vision.inception_v3(init_weights=False, aux_logits=False, transform_input=True),
    images(3, 75, 75),
)
add(
    "convnext",
    lambda: vision.ConvNeXt(
        [vision.convnext.CNBlockConfig(8, 16, 1), vision.convnext.CNBlockConfig(16, None, 1)], layer_scale=1
    ),
    images(3, 40, 40),
)
add("vit", lambda: vision.VisionTransformer(32, 8, 2, 2, 16, 32), images(3, 32, 32))
add("swin", lambda: vision.SwinTransformer([4, 4], 8, [2, 2], [2, 2], [3, 3]), images(3, 40, 40))
add("deeplabv3", lambda: vision.segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None), images(3, 40, 40))
add(
    "lraspp",
    lambda: vision.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None),
    images(3, 40, 40, name="input"),
)
add("timm_mobilenet_v2", lambda: timm.create_model("mobilenetv2_035"), images(3, 40, 40))
add("timm_vit", lambda: timm.create_model("vit_tiny_patch16_224", img_size=32, depth=2), images(3, 32, 32))


class UNet(nn.Module):
    def __init__(self, rank):
        super().__init__()
        conv, up, pool = (getattr(nn, f"{kind}{rank}d") for kind in ("Conv", "ConvTranspose", "MaxPool"))
        self.down = nn.Sequential(conv(2, 8, 3, padding=1), nn.GroupNorm(2, 8), nn.SiLU())
        self.middle = nn.Sequential(
            pool(2), conv(8, 12, 3, padding=1), getattr(nn, f"InstanceNorm{rank}d")(12), nn.PReLU(), up(12, 8, 2, 2)
        )
        self.head = nn.Sequential(conv(16, 3, 1), nn.Softmax(1))

    def forward(self, x):
        skip = self.down(x)
        return self.head(torch.cat([skip, self.middle(skip)], 1))


class Sequence(nn.Module):
    def __init__(self, layer, **keywords):
        super().__init__()
        self.layer, self.keywords = layer, keywords

    def forward(self, x):
        result = self.layer(x, **{name: make(x) for name, make in self.keywords.items()})
        return result[0] if isinstance(result, tuple) else result


def encoder(**options):
    return nn.TransformerEncoder(
        nn.TransformerEncoderLayer(16, 2, 32, batch_first=True, **options), 2, enable_nested_tensor=not options
    )


def last_two(x):
    return (torch.arange(x.shape[1]) >= x.shape[1] - 2).expand(len(x), -1)


add("unet2d", lambda: UNet(2), images(2, 12, 12))
add("unet3d", lambda: UNet(3), images(2, 4, 6, 8))
for name in ("LSTM", "GRU", "RNN"):
    add(
        name,
        lambda name=name: Sequence(getattr(nn, name)(16, 9, 2, batch_first=True, bidirectional=True)),
        images(7, 16),
    )
add("encoder", lambda: Sequence(encoder(), src_key_padding_mask=last_two), images(7, 16))
add(
    "encoder_gelu",
    lambda: Sequence(encoder(activation="gelu", norm_first=True), mask=lambda x: torch.ones(7, 7).triu(1).bool()),
    images(7, 16),
)

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
TOKENS = {"vocab_size": 99, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
add("bert", lambda: hf.BertModel(hf.BertConfig(**SIZES, **TOKENS)), tokens("input_ids"))
add("gpt2", lambda: hf.GPT2LMHeadModel(hf.GPT2Config(n_embd=32, n_layer=2, n_head=4, **TOKENS)), tokens("input_ids"))
add("llama", lambda: hf.LlamaForCausalLM(hf.LlamaConfig(**SIZES, **TOKENS, num_key_value_heads=2)), tokens("input_ids"))
add(
    "t5",
    lambda: hf.T5ForConditionalGeneration(
        hf.T5Config(d_model=32, d_kv=8, d_ff=48, num_layers=2, num_heads=4, decoder_start_token_id=0, **TOKENS)
    ),
    tokens("input_ids", "decoder_input_ids"),
)
add(
    "whisper",
    lambda: hf.WhisperModel(
        hf.WhisperConfig(
            d_model=32,
            encoder_layers=1,
            decoder_layers=1,
            encoder_attention_heads=4,
            decoder_attention_heads=4,
            encoder_ffn_dim=48,
            decoder_ffn_dim=48,
            num_mel_bins=8,
            max_source_positions=10,
            decoder_start_token_id=1,
            **TOKENS,
        )
    ),
    lambda batch: {"input_features": torch.randn(batch, 8, 20), **tokens("decoder_input_ids")(batch)},
)
add(
    "dinov2",
    lambda: hf.Dinov2Model(hf.Dinov2Config(**SIZES, image_size=28, patch_size=7)),
    images(3, 35, 42, name="pixel_values"),
)
