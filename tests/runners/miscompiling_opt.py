"""mlir-opt, after a pass that has the fault in $FAULT. The tests run it as a user's *-opt."""

import os
import re
import subprocess
import sys
from pathlib import Path


def after(operation, shape, mask):
    """Shuffles the result of an operation that gives a vector of this shape."""
    pattern = rf"%(\w+) = ({operation} .* to (vector<{shape}x[a-z]\w+>))"
    return pattern, rf"%right_\1 = \2\n%\1 = vector.shuffle %right_\1, %right_\1 {mask} : \3, \3"


CONVERSION = r"arith\.(?:scaling_)?(?:truncf|extf)"
FAULTS = {
    "none": ("(?!)", ""),
    "last lane": after(CONVERSION, "3", [0, 1, 1]),
    "swapped halves": after(CONVERSION, "32", [*range(16, 32), *range(16)]),
    "repeated row": after(CONVERSION, "2x3", [0, 0]),
    "folded round trip": (
        r"((%\w+) = arith\.truncf (%\w+) : (\S+) to \S+\n\s*%\w+ = )arith\.extf \2 .*",
        r"\1arith.bitcast \3 : \4 to \4",
    ),
    "0-D through f16": (
        r"%(\w+) = arith\.truncf (%\w+) : vector<f32> to",
        r"%half_\1 = arith.truncf \2 : vector<f32> to vector<f16>\n"
        r"%\1 = arith.truncf %half_\1 : vector<f16> to",
    ),
    "high nibble first": (
        r"%(\w+) = (vector\.bitcast .* to (vector<8xf4E2M1FN>))",
        r"%right_\1 = \2\n%\1 = vector.shuffle %right_\1, %right_\1 [1, 0, 3, 2, 5, 4, 7, 6]"
        r" : \3, \3",
    ),
    "last byte of FP6": after(r"vector\.bitcast", "6", [0, 1, 2, 3, 4, 4]),
    "one scale for 32": (
        r"%(\w+) = (arith\.scaling_extf %\w+), (%\w+) (: \S+, (vector<32xf8E8M0FNU>))",
        rf"%first_\1 = vector.shuffle \3, \3 {[0] * 32} : \5, \5\n%\1 = \2, %first_\1 \4",
    ),
    "invalid IR in rank 2": (r"(arith\.truncf .* to vector<)2x3x", r"\g<1>3x2x"),
}

if __name__ == "__main__":
    real, fault = Path(os.environ["FPCONFORM_LLVM_BIN"], "mlir-opt"), os.environ["FAULT"]
    files = [word for word in sys.argv[1:] if word.endswith(".mlir")]
    arguments = [word for word in sys.argv[1:] if word not in files]
    if {"--help", "--version"} & set(arguments):
        os.execv(real, [real, *arguments])
    source = Path(files[0]).read_text() if files else sys.stdin.read()
    if fault == "crash in rank 2":
        if arguments and "vector<2x3xf" in source:
            os.abort()
    elif arguments:
        source = re.sub(*FAULTS[fault], source)
    sys.exit(subprocess.run([real, *arguments], input=source, text=True, check=False).returncode)
