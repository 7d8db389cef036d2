"""Running ESM-2 through torch, for GPUs.

It runs the CPU's own graphs in floating point, many proteins at a time. So it needs no other
weights, and the two back ends differ only in how they round.
"""

import threading
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from profund.arrays import Floats, Ints
from profund.encoder.attention import rotations
from profund.encoder.prepared import Encoder
from profund.encoder.windows import MAX_TOKENS
from profund.errors import ProfundError, UsageError

BATCH_TOKENS = 32 * MAX_TOKENS
"""With padding. It halves whenever memory runs out."""

_OPERATIONS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "DynamicQuantizeMatMul": lambda x, weight, scale, bias: functional.linear(
        x, (weight * scale).T, bias
    ),
    "FastGelu": lambda x: functional.gelu(x, approximate="tanh"),
    "Gather": lambda table, tokens: table[tokens],
    "LayerNormalization": lambda x, gain, bias: functional.layer_norm(x, gain.shape, gain, bias),
}


def open_device(name: str) -> torch.device:
    """`cuda`, `cuda:N`, or `torch:` and any device of torch's."""
    try:
        device = torch.device(name.removeprefix("torch:"))
        if device.type == "cuda" and not torch.cuda.is_available():
            raise RuntimeError(f"torch {torch.__version__} finds no CUDA device")
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # each of torch's back ends has exceptions of its own
        reason = str(error).partition("\n")[0]
        raise UsageError(f"cannot use the device {name}: {reason}") from error
    return device


class _Stage:
    def __init__(self, serialised: bytes, device: torch.device) -> None:
        graph = onnx.load_from_string(serialised).graph
        self._constants = {
            constant.name: torch.tensor(onnx.numpy_helper.to_array(constant), device=device)
            for constant in graph.initializer
        }
        self._nodes = [
            (_OPERATIONS[node.op_type], [name for name in node.input if name], node.output[0])
            for node in graph.node
        ]
        self._outputs = [output.name for output in graph.output]

    def __call__(self, **inputs: Tensor) -> list[Tensor]:
        values = self._constants | inputs
        for operation, names, result in self._nodes:
            values[result] = operation(*(values[name] for name in names))
        return [values[name] for name in self._outputs]


class TorchNetwork:
    def __init__(self, encoder: Encoder, device: str, layers: Sequence[int]) -> None:
        self._device, self._heads, self._layers = open_device(device), encoder.heads, layers
        self._stages = [_Stage(stage.tobytes(), self._device) for stage in encoder.stages]
        turns = rotations(MAX_TOKENS, encoder.width, encoder.heads)
        self._turns = torch.tensor(turns, device=self._device)
        self._budget = BATCH_TOKENS
        self._turn = threading.Lock()  # threads that share a GPU would share its memory too

    def __call__(self, rows: Sequence[Ints]) -> Iterator[Floats]:
        """(layers, tokens, width) for each row of tokens. Sorted rows need the least padding."""
        done = 0
        while done < len(rows):
            batch = self._fitting(rows[done:])
            try:
                with self._turn, torch.inference_mode():
                    states = self._forward(batch)
            except torch.OutOfMemoryError as error:
                if len(batch) == 1:
                    raise ProfundError(
                        f"{self._device} has too little free memory for one protein"
                    ) from error
                self._budget = len(batch) * max(map(len, batch)) // 2
                continue
            yield from (states[:, row, : len(tokens)] for row, tokens in enumerate(batch))
            done += len(batch)

    def _fitting(self, rows: Sequence[Ints]) -> Sequence[Ints]:
        """The first rows that fit the budget once padded, and at least one."""
        longest = 0
        for count, tokens in enumerate(rows):
            longest = max(longest, len(tokens))
            if count and longest * (count + 1) > self._budget:
                return rows[:count]
        return rows

    def _forward(self, batch: Sequence[Ints]) -> Floats:
        padded = np.full((len(batch), max(map(len, batch))), -1)
        for row, tokens in zip(padded, batch, strict=True):
            row[: len(tokens)] = tokens
        given = torch.tensor(padded, device=self._device)
        real = (given >= 0)[:, None, None]
        outputs, kept = self._stages[0](tokens=given.clamp(min=0)), {}
        for layer, stage in enumerate(self._stages[1:]):
            outputs = stage(state=outputs[0], attended=self._attend(outputs[1], real))
            if layer in self._layers:
                kept[layer] = outputs[0]
        return torch.stack([kept[layer] for layer in self._layers]).cpu().numpy()

    def _attend(self, projected: Tensor, real: Tensor) -> Tensor:
        """As `attention.attend`, for a padded batch."""
        cos, sin = self._turns[: projected.shape[1]].unbind(1)

        def by_head(columns: Tensor) -> Tensor:
            return columns.unflatten(2, (self._heads, -1)).transpose(1, 2)

        def rotated(columns: Tensor) -> Tensor:
            x, y = columns.chunk(2, dim=2)
            return torch.cat([by_head(x * cos - y * sin), by_head(y * cos + x * sin)], dim=3)

        query, key, value = projected.chunk(3, dim=2)
        attended = functional.scaled_dot_product_attention(
            rotated(query), rotated(key), by_head(value), attn_mask=real
        )
        return attended.transpose(1, 2).flatten(2)
