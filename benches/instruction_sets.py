"""Holds the peers to the instruction set of one of ventral's backends, each by its own switch.

Most of them read it from the environment when they are imported, so `hold` must come first.
"""
import argparse
import os

# NumPy's and OpenCV's own loops, OpenCV's IPP, OpenBLAS, faiss, PyTorch with its MKL, and Numba.
WITHOUT_AVX512 = {
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENCV_CPU_DISABLE": "AVX512F,AVX512-COMMON,AVX512-SKX,AVX512-CLX,AVX512-ICL",
    "OPENCV_IPP": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_SIMD_LEVEL": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}
# oneDNN runs OpenVINO's layers and PyTorch's convolutions.
SWITCHES = {
    "avx2": WITHOUT_AVX512 | {
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "OPENCV_CPU_DISABLE": WITHOUT_AVX512["OPENCV_CPU_DISABLE"] + ",AVX_VNNI",
    },
    "avx-vnni": WITHOUT_AVX512 | {"ONEDNN_MAX_CPU_ISA": "AVX2_VNNI"},
}
# NumKong names its kernels after the first CPUs that ran them.
NUMKONG_KEEPS = {"avx2": ("serial", "haswell"), "avx-vnni": ("serial", "haswell", "alder")}
# The backend that the peers are held to. ONNX Runtime has no switch, so it is then left out.
held: str | None = None


def hold() -> None:
    """For the `--backend` of the command line. With any other backend, the peers keep all that the CPU has."""
    global held
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--backend", type=str.lower)
    backend = parser.parse_known_args()[0].backend
    if backend in SWITCHES:
        held = backend
        os.environ.update(SWITCHES[backend])
