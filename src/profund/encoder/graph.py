"""ESM-2 as int8 ONNX graphs, built straight from its weights.

The network is cut at each attention, which `attention.attend` computes. Stage 0 takes the tokens;
each later stage finishes one layer, and all but the last begin the next.
"""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from profund.arrays import Array, Floats
from profund.encoder.attention import projection_order
from profund.encoder.checkpoint import Checkpoint

MICROSOFT = "com.microsoft"
# ESM-2 scales its input by the share of tokens that training left unmasked.
UNMASKED_SHARE = np.float32(1 - 0.15 * 0.8)


def quantise(weight: Floats) -> tuple[Array, Floats]:
    """An (inputs, outputs) matrix as int8, with a scale for each output.

    x86 CPUs without VNNI add the products of two neighbouring inputs in a saturating int16. Keeping
    each such pair of weights within 128 rules that out, with less loss than 7-bit weights.
    """
    peaks = np.maximum(np.abs(weight).max(axis=0), np.abs(weight[::2] + weight[1::2]).max(axis=0))
    scale = np.maximum(peaks, 1e-12) / np.float32(127)
    return np.rint(weight / scale).astype(np.int8), scale


class _Stage:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, array: Array) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def parameters(self, name: str) -> tuple[Floats, Floats]:
        weights = self.checkpoint.weights
        return weights[f"encoder.{name}.weight"].T, weights[f"encoder.{name}.bias"]

    def norm(self, x: str, name: str) -> str:
        return self.add("LayerNormalization", x, *self.parameters(name))

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        return self.add("DynamicQuantizeMatMul", x, *quantise(weight), "", bias, domain=MICROSOFT)

    def begin_layer(self, state: str, layer: int) -> str:
        """The query, key and value projections, as one product."""
        name = f"layer.{layer}.attention"
        order = projection_order(self.checkpoint.width, self.checkpoint.heads)
        query, key, value = (self.parameters(f"{name}.self.{x}") for x in ("query", "key", "value"))
        weight, bias = (
            np.concatenate([q[..., order], k[..., order], v], axis=-1)
            for q, k, v in zip(query, key, value, strict=True)
        )
        return self.linear(self.norm(state, f"{name}.LayerNorm"), weight, bias)

    def finish_layer(self, layer: int) -> str:
        name = f"layer.{layer}"
        mixed = self.linear("attended", *self.parameters(f"{name}.attention.output.dense"))
        state = self.add("Add", "state", mixed)
        normed = self.norm(state, f"{name}.LayerNorm")
        hidden = self.linear(normed, *self.parameters(f"{name}.intermediate.dense"))
        hidden = self.add("FastGelu", hidden, domain=MICROSOFT)
        return self.add("Add", state, self.linear(hidden, *self.parameters(f"{name}.output.dense")))

    def serialise(self, inputs: list[Any], outputs: list[str]) -> bytes:
        results = [helper.make_tensor_value_info(x, TensorProto.FLOAT, None) for x in outputs]
        graph = helper.make_graph(self.nodes, "esm2", inputs, results, self.constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


def build_stages(checkpoint: Checkpoint) -> list[bytes]:
    stage = _Stage(checkpoint)
    table = checkpoint.weights["embeddings.word_embeddings.weight"] * UNMASKED_SHARE
    state = stage.add("Gather", table, "tokens")
    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, ["length"])
    stages = [stage.serialise([tokens], [state, stage.begin_layer(state, 0)])]

    inputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["length", checkpoint.width])
        for name in ("state", "attended")
    ]
    for layer in range(checkpoint.layers):
        stage = _Stage(checkpoint)
        state = stage.finish_layer(layer)
        if layer + 1 < checkpoint.layers:
            outputs = [state, stage.begin_layer(state, layer + 1)]
        else:
            outputs = [stage.norm(state, "emb_layer_norm_after")]
        stages.append(stage.serialise(inputs, outputs))
    return stages
