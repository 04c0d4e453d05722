"""A function for each operation of the library's table. The build writes their stubs.

In this module they hide built-in names such as abs, pow and sum.
"""

from collections import namedtuple
from typing import cast

import numpy

from . import _frameworks, _table, _visum

__all__: list[str] = []


def _publish(operation: _table.Operation) -> None:
    result_type = None
    if len(operation.outputs) > 1:
        fields = [output.name for output in operation.outputs]
        result_type = cast(type, namedtuple(operation.result_name, fields, module="visum"))
        globals()[operation.result_name] = result_type
        __all__.append(operation.result_name)
    docstring = f"{operation.signature}\n--\n\n{operation.docstring}"
    globals()[operation.name] = _visum.bind(operation.name, docstring, result_type)
    __all__.append(operation.name)


_visum.configure(numpy, _frameworks, numpy.__version__.startswith(("1.", "2.")))
for _operation in _table.read(_visum.operations()):
    _publish(_operation)
