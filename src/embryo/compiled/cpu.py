"""The CPU that Numba compiles for, and its vector registers.

That is the host's CPU, unless `NUMBA_CPU_NAME`, `NUMBA_CPU_FEATURES` or `NUMBA_ENABLE_AVX` is set.
"""

from llvmlite import binding
from numba import config


def _features() -> str:
    """The instruction sets that are on and off, as LLVM writes them: "+avx2,-avx512f,..."."""
    if config.CPU_FEATURES is not None:
        return config.CPU_FEATURES
    try:
        features = binding.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot tell on this platform
        return ""
    if not config.ENABLE_AVX:
        for name in features:
            if name.startswith("avx"):
                features[name] = False
    return features.flatten()


CPU_NAME: str = binding.get_host_cpu_name() if config.CPU_NAME is None else config.CPU_NAME
CPU_FEATURES = _features()

HAS_AVX512 = "+avx512f" in CPU_FEATURES
REGISTER_BYTES = 64 if HAS_AVX512 else 32

# A dense layer keeps four packs of sums, a pack of inputs and a weight in registers at once.
# AVX-512 has 32 registers for that, and AVX2 has 16.
REGISTERS_PER_PACK = 4 if HAS_AVX512 else 3
