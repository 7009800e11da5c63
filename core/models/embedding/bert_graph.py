"""A BERT encoder's layers as an ONNX graph with 8-bit matrix products.

The graph is built from the weights because an exported one needs torch, pads its texts, and
rounds a whole batch on one scale, so that a text's vector would depend on its company.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from emorag.core.arrays import Floats

_RUNTIME = "com.microsoft"
# Without VNNI, x86 adds pairs of products in 16 bits, which full 8-bit weights would overflow.
_WEIGHT_STEPS = 63
_VALUE_STEPS = 127


class BertGraph:
    """Takes `tokens` (1, n, width), embedded, and `apart` (1, 1, n, n), added to attention."""

    def __init__(self, config: Mapping[str, Any], weight: Callable[[str], Floats]) -> None:
        self._config = config
        self._weight = weight
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self.matrices: dict[str, NDArray[np.int8]] = {}
        """The serialised graph only names these, because each step to it would copy them."""

    def serialised(self) -> bytes:
        state = self._normalised("tokens", "embeddings")
        for layer in range(self._config["num_hidden_layers"]):
            state = self._layer(state, f"encoder.layer.{layer}")
        shape: list[int | str] = [1, "n", self._config["hidden_size"]]
        inputs = [
            helper.make_tensor_value_info("tokens", TensorProto.FLOAT, shape),
            helper.make_tensor_value_info("apart", TensorProto.FLOAT, [1, 1, "n", "n"]),
        ]
        output = helper.make_tensor_value_info(state, TensorProto.FLOAT, shape)
        graph = helper.make_graph(self._nodes, "bert", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return bytes(model.SerializeToString())

    def _layer(self, state: str, name: str) -> str:
        # One product for the three costs less than three.
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        query, key, value = self._thirds(self._dense(self._rounded(state), *parts))
        attended = self._node(
            "MultiHeadAttention",
            query,
            key,
            value,
            "",
            "",
            "apart",
            domain=_RUNTIME,
            num_heads=self._config["num_attention_heads"],
        )
        state = self._added(state, attended, f"{name}.attention.output")
        wide = self._dense(self._rounded(state), f"{name}.intermediate.dense")
        return self._added(state, self._node("Gelu", wide, domain=_RUNTIME), f"{name}.output")

    def _added(self, state: str, change: str, name: str) -> str:
        dense = self._dense(self._rounded(change), f"{name}.dense")
        return self._normalised(self._node("Add", dense, state), name)

    def _normalised(self, state: str, name: str) -> str:
        return self._node(
            "LayerNormalization",
            state,
            self._constant(self._weight(f"{name}.LayerNorm.weight")),
            self._constant(self._weight(f"{name}.LayerNorm.bias")),
            epsilon=self._config["layer_norm_eps"],
        )

    def _rounded(self, values: str) -> tuple[str, str]:
        """Bytes, and the magnitude that their full range stands for in each token."""
        highest = self._node("ReduceMax", values, axes=[-1])
        lowest = self._node("ReduceMin", values, axes=[-1])
        reach = self._node("Max", highest, self._node("Neg", lowest))
        scaled = self._node("Mul", values, self._node("Reciprocal", reach))
        return self._node("QuantizeLinear", scaled, *self._byte_scale()), reach

    def _byte_scale(self) -> tuple[str, str]:
        return self._constant(np.float32(1 / _VALUE_STEPS)), self._constant(np.uint8(128))

    def _dense(self, rounded: tuple[str, str], *names: str) -> str:
        values, reach = rounded
        weights = np.concatenate([self._weight(f"{name}.weight") for name in names]).T
        steps = np.abs(weights).max(axis=0) / _WEIGHT_STEPS
        whole = self._matrix(np.rint(weights / steps).astype(np.int8, order="C"))
        step, zero = self._byte_scale()
        product = self._node(
            "MatMulIntegerToFloat",
            values,
            whole,
            step,
            self._constant(steps),
            zero,
            domain=_RUNTIME,
        )
        bias = self._constant(np.concatenate([self._weight(f"{name}.bias") for name in names]))
        return self._node("Add", self._node("Mul", product, reach), bias)

    def _thirds(self, values: str) -> list[str]:
        names = [f"{values}part{number}" for number in range(3)]
        self._nodes.append(helper.make_node("Split", [values], names, axis=-1))
        return names

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _constant(self, array: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def _matrix(self, array: NDArray[np.int8]) -> str:
        name = f"matrix{len(self.matrices)}"
        self.matrices[name] = array
        tensor = TensorProto(name=name, data_type=TensorProto.INT8, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
        self._constants.append(tensor)
        return name
