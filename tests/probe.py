"""Runs the vector kernels in a process of its own, whose CPU a test chooses.

Usage: probe.py RESULTS.npz ENCODER [ARM.s]
"""

import sys
from pathlib import Path

import numpy as np
import synthetic
from llvmlite import binding, ir

from profund import simd
from profund.encoder import attention
from profund.encoder.network import Network
from profund.encoder.prepared import load_encoder
from profund.encoder.windows import MAX_TOKENS, windows
from profund.residues import encode, pack
from profund.search import gapless, gapped, seeded
from profund.search.scoring import BLOSUM62
from profund.workers import Workers


def results(encoder_name):
    rng = np.random.default_rng(0)
    proteins = synthetic.random_proteins(rng, 12, 20, 120)
    relatives = [synthetic.mutate(rng, protein, 0.5, 0.05) for protein in proteins]

    paths = []
    for first, second in zip(proteins, map(encode, relatives), strict=True):
        profile = gapped.stripe_profile(BLOSUM62[encode(first)].astype(np.int16) * gapped.UNIT)
        score, row = gapped.best_score(profile, second)
        paths += [[[score, row]], gapped.trace(profile, second[: row + 1], score)]

    sides = (seeded.prepare(list(map(encode, s)), 0, Workers(1)) for s in (proteins, relatives))
    encoder = load_encoder(encoder_name)
    stages = [stage.tobytes() for stage in encoder.stages]
    network = Network(stages, width=encoder.width, heads=encoder.heads, positions=MAX_TOKENS)
    return {
        "register_bytes": simd.REGISTER_BYTES,
        "filter": gapless.gapless_scores([BLOSUM62[encode(p)] for p in proteins], pack(relatives)),
        "seeded": seeded.passing(*sides, Workers(1)),
        "alignments": np.vstack(paths),
        "states": network(next(windows(proteins[0][:60])).tokens)[-1],
    }


def neon_look_up():
    """The one operation that names an instruction. This CPU could not link it, so it stays IR."""
    vector, module = ir.VectorType(ir.IntType(8), 16), ir.Module()
    function = ir.Function(module, ir.FunctionType(vector, [vector, vector]), "look_up")
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(simd._call(builder, dict(simd._BYTE_SHUFFLES)["+neon"], *function.args))
    return str(module)


def arm_assembly():
    """The kernels that `results` compiled, lowered for 64-bit Arm."""
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    triple = "aarch64-unknown-linux-gnu"
    machine = binding.Target.from_triple(triple).create_target_machine(features="+neon")
    kernels = (gapless._scan, seeded._scan, gapped.best_score, attention.attend)
    texts = [function.inspect_llvm(function.signatures[0]) for function in kernels]
    for module in map(binding.parse_assembly, [*texts, neon_look_up()]):
        module.triple, module.data_layout = triple, str(machine.target_data)
        # Numba's own reference counting has already been lowered for this CPU.
        for routine in module.functions:
            if routine.name.startswith("NRT_") and not routine.is_declaration:
                routine.linkage = "available_externally"
        module.verify()
        yield machine.emit_assembly(module)


if __name__ == "__main__":
    np.savez(sys.argv[1], **results(sys.argv[2]))
    if len(sys.argv) > 3:
        Path(sys.argv[3]).write_text("\n".join(arm_assembly()))
