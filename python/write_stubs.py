"""Writes the operations' type stubs into a built package: write_stubs.py FOLDER."""

import importlib
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from visum._table import Operation

PRELUDE = '''"""Written by the build, from the library's table of operations."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

# Any library's array: a result is of the kind that went in, or is what `out` was.
_Array: TypeAlias = Any
_Layout: TypeAlias = Literal["hw", "hwc", "nhwc", "nhw", "chw", "nchw"]
'''

COMMON = [
    "out: _Array = None",
    "device: object = None",
    "stream: object = None",
    "layout: _Layout | None = None",
]


def result_stub(operation: "Operation") -> str:
    fields = "".join(f"    {output.name}: _Array\n" for output in operation.outputs)
    return f"class {operation.result_name}(NamedTuple):\n{fields}"


def function_stub(operation: "Operation") -> str:
    parameters = "".join(f"    {each},\n" for each in [*operation.parameters(True), *COMMON])
    result = operation.result_name if len(operation.outputs) > 1 else "_Array"
    docstring = textwrap.indent(f'r"""{operation.docstring}\n"""', "    ")
    return f"def {operation.name}(\n{parameters}) -> {result}:\n{docstring}\n"


def main() -> None:
    # The two modules are loaded outside their package, whose import needs NumPy.
    package = Path(sys.argv[1])
    sys.path.insert(0, str(package))
    rows = importlib.import_module("_visum").operations()
    stubs = {}
    for operation in importlib.import_module("_table").read(rows):
        if len(operation.outputs) > 1:
            stubs[operation.result_name] = result_stub(operation)
        stubs[operation.name] = function_stub(operation)
    text = "\n".join([PRELUDE, f"__all__ = {list(stubs)}\n", *stubs.values()])
    (package / "_operations.pyi").write_text(text)


if __name__ == "__main__":
    main()
