"""Running ESM-2 on the CPU.

Each call takes one protein on one thread. There is no padding, and the int8 scales depend on that
protein alone, so a result never depends on its batch.
"""

import os
from collections.abc import Sequence
from functools import cache

from profund.arrays import Floats, Ints
from profund.encoder.attention import attend, rotations

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnxruntime


@cache
def _share_one_arena() -> None:
    """Fresh memory for each call is slow, and an arena for each stage is large."""
    kinds = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    settings = onnxruntime.OrtArenaCfg({"arena_extend_strategy": 0})  # doubling, for reuse
    onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", *kinds), settings)


class Network:
    def __init__(self, stages: Sequence[bytes], *, width: int, heads: int, positions: int) -> None:
        # For Windows, and for a program that imported ONNX Runtime before this module did.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # a plan for one length does not suit the next
        _share_one_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        self._stages = [
            onnxruntime.InferenceSession(stage, options, providers=["CPUExecutionProvider"])
            for stage in stages
        ]
        self._heads = heads
        self._turns = rotations(positions, width, heads)

    def __call__(self, tokens: Ints) -> list[Floats]:
        """The (tokens, width) state after each layer. Only the last is normalised."""
        outputs = self._stages[0].run(None, {"tokens": tokens})
        states = []
        for stage in self._stages[1:]:
            attended = attend(outputs[1], self._turns, self._heads)
            outputs = stage.run(None, {"state": outputs[0], "attended": attended})
            states.append(outputs[0])
        return states
