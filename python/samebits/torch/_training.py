"""The loss, the optimiser, the first weights, the order of the images and the learning rate."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, cast

import torch
from torch import Tensor, nn
from torch.autograd.function import Function, once_differentiable

import samebits
from samebits.torch._functional import overridable

# Epochs count their random streams from 0, and layers from here.
_FIRST_LAYER_STREAM = 2**63
# With these in each group, `torch.optim.SGD` can go on from our state.
_OF_PYTORCH = {"dampening": 0}


def require_integer(name: str, value: int, lowest: int, highest: int = 2**40) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {value!r}; it must be an integer")
    if not lowest <= value <= highest:
        raise ValueError(
            f"{name} is {value}; it must be " + (f"at least {lowest}" if value < lowest else f"at most {highest}")
        )
    return value.__index__()


class CrossEntropy(Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, target: Tensor, mean: bool) -> Tensor:
        losses, gradient = samebits.cross_entropy_with_grad(input, target, None if mean else 1)
        ctx.save_for_backward(gradient)
        return samebits.mean_loss(losses) if mean else losses

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, None, None]:
        return samebits.mul(ctx.saved_tensors[0], dy.unsqueeze(-1)), None, None


@overridable
def cross_entropy(input: Tensor, target: Tensor, *, reduction: Literal["mean", "none"] = "mean") -> Tensor:
    """Softmax cross-entropy of logits `[N, C]` against int64 labels `[N]`: its mean, or each image's own.

    >>> round(samebits.torch.cross_entropy(torch.zeros(3, 2), torch.tensor([0, 1, 1])).item(), 4)
    0.6931
    """
    if reduction not in ("mean", "none"):
        raise ValueError(f"reduction is {reduction!r}; it must be 'mean' or 'none'")
    return cast(Tensor, CrossEntropy.apply(input, target, reduction == "mean"))


class SGD(torch.optim.Optimizer):
    """`torch.optim.SGD` with every product and sum rounded on its own. It has no dampening.

    >>> weight = nn.Parameter(torch.ones(1))
    >>> weight.grad = torch.ones(1)
    >>> samebits.torch.SGD([weight], lr=0.25, momentum=0.9, weight_decay=1).step()
    >>> weight.item()
    0.5
    """

    def __init__(
        self,
        params: Iterable[Tensor] | Iterable[dict[str, Any]],
        lr: float = 1e-3,
        momentum: float = 0.0,
        *,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        settings = {"lr": lr, "momentum": momentum, "weight_decay": weight_decay, "nesterov": nesterov}
        super().__init__(params, settings | _OF_PYTORCH)
        for group in self.param_groups:
            _checked_settings(group)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for group in self.param_groups:
            group.update(_OF_PYTORCH | group)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates each parameter that has a gradient. If a group's settings are refused, none has changed."""
        with torch.enable_grad():
            loss = None if closure is None else closure()
        every_settings = [_checked_settings(group) for group in self.param_groups]
        with torch.no_grad():
            for group, settings in zip(self.param_groups, every_settings, strict=True):
                for parameter in group["params"]:
                    if parameter.grad is not None:
                        self._update(parameter, parameter.grad, settings)
        return loss

    def _update(self, parameter: Tensor, gradient: Tensor, settings: dict[str, Any]) -> None:
        velocity = None
        if settings["momentum"] != 0:
            state = self.state[parameter]
            velocity = state.get("momentum_buffer")
            velocity = torch.zeros_like(parameter) if velocity is None else velocity
            velocity = state["momentum_buffer"] = velocity.contiguous()
        # Weights that are mapped from a file need not be aligned.
        updated = (parameter.clone() if parameter.data_ptr() % 4 else parameter).contiguous()
        samebits.sgd_step(updated, gradient, velocity, **settings)
        if updated is not parameter:
            parameter.copy_(updated)


def _checked_settings(group: Mapping[str, Any]) -> dict[str, Any]:
    for name in ("dampening", "maximize"):  # They can arrive in a state_dict of PyTorch's SGD.
        if group.get(name):
            raise ValueError(f"{name} is {group[name]!r}; samebits.torch.SGD does not have it")
    settings = {name: group[name] for name in ("lr", "momentum", "weight_decay", "nesterov")}
    nothing = torch.empty(0, dtype=torch.float32)
    samebits.sgd_step(nothing, nothing, nothing if settings["momentum"] != 0 else None, **settings)
    return settings


def initialize(model: nn.Module, seed: int, *, gain: float = math.sqrt(2)) -> None:
    """Gives each Conv2d and Linear of `model` weights that depend only on `seed` and the layer's place, and zero bias.

    Weights are uniform within `gain * sqrt(3 / fan_in)` of zero; the default gain is He's, for ReLU. Batch norm is left
    as it is. Any other layer with parameters is refused, since it would keep what PyTorch drew for it.

    >>> first, second = nn.Linear(3, 2), nn.Linear(3, 2)
    >>> samebits.torch.initialize(first, seed=7), samebits.torch.initialize(second, seed=7)
    (None, None)
    >>> torch.equal(first.weight, second.weight)
    True
    """
    if not 0 <= gain < math.inf:
        raise ValueError(f"gain is {gain}; it must be finite and not negative")
    layers = []
    for name, module in model.named_modules():
        own = {key for key, _ in module.named_parameters(recurse=False)}
        if isinstance(module, nn.Conv2d | nn.Linear) and "weight" in own:
            layers.append(module)
            own -= {"weight", "bias"}
        if own and not isinstance(module, nn.BatchNorm2d):
            raise ValueError(
                f"{name or 'the model'} ({type(module).__name__}) has the parameters {sorted(own)}; only those of "
                "Conv2d and Linear can be initialised. Pass the part of the model that is to be trained"
            )
    with torch.no_grad():
        for place, layer in enumerate(layers):
            bound = gain * math.sqrt(3 / max(layer.weight.shape[1:].numel(), 1))
            stream = _FIRST_LAYER_STREAM + place
            values = samebits.random_uniform(layer.weight.shape, -bound, bound, seed=seed, stream=stream)
            layer.weight.copy_(torch.from_numpy(values))
            if layer.bias is not None:
                layer.bias.zero_()


class ShuffledBatches(Iterator[Tensor]):
    """The indices of each global batch, epoch after epoch without end. An epoch's last batch may be short.

    Every rank makes the same one. `epoch` and `position` say where the next batch starts.

    >>> batches = samebits.torch.ShuffledBatches(5, batch=2, seed=0)
    >>> [len(next(batches)) for _ in range(4)], batches.epoch, batches.position
    ([2, 2, 1, 2], 1, 2)
    """

    def __init__(self, count: int, batch: int, *, seed: int) -> None:
        self._count = require_integer("count", count, 1)
        self._batch = require_integer("batch", batch, 1)
        self._seed = require_integer("seed", seed, 0, 2**64 - 1)
        self._go_to(0, 0)

    @property
    def per_epoch(self) -> int:
        """The number of batches in an epoch."""
        return -(-self._count // self._batch)

    def __next__(self) -> Tensor:
        indices = self._order[self.position : self.position + self._batch].clone()
        self.position += len(indices)
        if self.position == self._count:
            self._go_to(self.epoch + 1, 0)
        return indices

    def state_dict(self) -> dict[str, int]:
        """What a checkpoint needs to go on from here."""
        return {"count": self._count, "seed": self._seed, "epoch": self.epoch, "position": self.position}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Goes on from where `state` was taken. Refuses the state of another count or seed."""
        for name, own in (("count", self._count), ("seed", self._seed)):
            if state[name] != own:
                raise ValueError(f"the state has {name} {state[name]}; these batches have {own}")
        epoch = require_integer("epoch", state["epoch"], 0)
        self._go_to(epoch, require_integer("position", state["position"], 0, self._count - 1))

    def _go_to(self, epoch: int, position: int) -> None:
        self._order = torch.from_numpy(samebits.random_permutation(self._count, seed=self._seed, stream=epoch))
        self.epoch, self.position = epoch, position


def linear_schedule(step: int, steps: int, peak: float, *, warmup: int = 0) -> float:
    """The learning rate of step `step` of `steps`: straight up to `peak` over `warmup` steps, then straight down.

    It takes one product and one quotient in double precision, which every platform rounds alike.

    >>> [samebits.torch.linear_schedule(step, 6, 1.0, warmup=2) for step in range(6)]
    [0.5, 1.0, 1.0, 0.75, 0.5, 0.25]
    """
    steps = require_integer("steps", steps, 1)
    warmup = require_integer("warmup", warmup, 0, steps - 1)
    step = require_integer("step", step, 0, steps)
    return peak * (step + 1) / warmup if step < warmup else peak * (steps - step) / (steps - warmup)
