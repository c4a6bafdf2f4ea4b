"""Python backends that launch $MOCK_LIBRARY's kernels, with naive_ptx as the GPU."""

import ctypes
import os

import numpy as np

from fpconform_runners.cuda import instructions
from naive import ptx as naive_ptx

WORDS = ctypes.POINTER(ctypes.c_uint32)
CASES = {naive_ptx.function_of(name): naive_ptx.case_of(name) for name in naive_ptx.SM_100A}


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_size_t, WORDS, WORDS)
def kernel(name, rows, x, out):
    case = CASES[name.decode()]
    if "scaled" in case.op:
        operands = np.ctypeslib.as_array(x, (rows, 2)).T
    else:
        operands = [np.ctypeslib.as_array(x, (rows, 2) if case.src == "f32" else (rows,))]
    np.ctypeslib.as_array(out, (rows,))[:] = naive_ptx.right(case, *operands)


library = ctypes.CDLL(os.environ["MOCK_LIBRARY"])
ctypes.c_void_p.in_dll(library, "mock_kernel").value = ctypes.cast(kernel, ctypes.c_void_p).value
instructions.library = lambda capability: library


def runner(case, x, scale=None):
    return instructions.answer(case, 100, x, scale)


def backend(case, x, scale=None):
    """The C suite's."""
    out = np.zeros(len(x), np.uint32)
    x = np.ascontiguousarray(x)
    texts = (case.id, case.op, case.src, case.dst, case.profile, case.rounding, case.scale_format)
    names = [ctypes.create_string_buffer(text.encode()) for text in texts]
    # Every field of both structs takes one word, but for the two ints, which share one.
    c = (ctypes.c_size_t * 9)(72, *map(ctypes.addressof, names), case.index | case.saturates << 32)
    scales = 0 if scale is None else scale.ctypes.data
    inputs = (ctypes.c_size_t * 9)(72, len(x), x[0].size, 1, x.ctypes.data, scales)
    status = library.fpconform_backend(c, inputs, out.ctypes.data_as(WORDS))
    if status == 1:
        raise NotImplementedError
    assert status == 0
    return out
