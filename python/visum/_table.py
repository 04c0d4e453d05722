"""The library's table of operations, as signatures and docstrings. It needs no NumPy."""

import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

COMMON_HELP = {
    "out": "Where to write the result, or a tuple of them; by default, new arrays.",
    "device": "'cpu', 'cuda', 'cuda:N' or 'auto'; by default, where the data lives.",
    "stream": "A visum.Stream, or a stream of PyTorch or CuPy; by default, that of the data.",
    "layout": "'hw', 'hwc' or 'nhwc', which are assumed; or 'nhw', 'chw' or 'nchw'.",
}

ANNOTATIONS = {
    "int": "int",
    "real": "float",
    "list": "float | Sequence[float]",
    "switch": "bool",
    "pair": "int | Sequence[int]",
    "matrix": "ArrayLike",
}


class Operand(NamedTuple):
    name: str
    help: str
    kind: str
    optional: bool
    types: list[str]
    channels: tuple[int, int]
    """The least and the most, which is 0 for no limit."""


class Option(NamedTuple):
    name: str
    help: str
    kind: str
    initial: float
    least: float
    most: float
    choices: list[str]
    position: int

    @property
    def default(self) -> int | float | str | None:
        """None for an empty list, and for a value that is chosen automatically."""
        if self.kind in ("list", "matrix") or self.initial < self.least:
            return None
        if self.kind == "choice":
            return self.choices[int(self.initial)]
        if self.kind == "switch":
            return bool(self.initial)
        return self.initial if self.kind == "real" else int(self.initial)

    @property
    def annotation(self) -> str:
        if self.name == "dtype":
            return "object"
        name = ANNOTATIONS.get(self.kind, f"Literal{self.choices}")
        return f"{name} | None" if self.default is None else name


class Operation(NamedTuple):
    name: str
    summary: str
    details: str
    inputs: list[Operand]
    outputs: list[Operand]
    options: list[Option]

    @property
    def result_name(self) -> str:
        return self.name.title().replace("_", "") + "Result"

    def parameters(self, annotated: bool) -> list[str]:
        """Its own, in order, with a star before those that need their names."""

        def spell(each: Operand | Option) -> str:
            annotation = each.annotation if isinstance(each, Option) else "_Array"
            name = f"{each.name}: {annotation}" if annotated else each.name
            if isinstance(each, Operand) and not each.optional:
                return name
            default = each.default if isinstance(each, Option) else None
            return f"{name}{' = ' if annotated else '='}{default!r}"

        placed = sorted((o for o in self.options if o.position), key=lambda o: o.position)
        leading: list[Operand | Option] = [i for i in self.inputs if not (placed and i.optional)]
        leading += placed
        every: list[Operand | Option] = [*self.inputs, *self.options]
        named = [each for each in every if each not in leading]
        return [*map(spell, leading), "*", *map(spell, named)]

    @property
    def signature(self) -> str:
        common = [f"{name}=None" for name in COMMON_HELP]
        return f"{self.name}({', '.join(['$module', '/', *self.parameters(False), *common])})"

    @property
    def docstring(self) -> str:
        parameters = [
            *(_entry(f"{i.name} : array of {types_of(i)}", i.help) for i in self.inputs),
            *(_entry(f"{o.name} : {o.annotation}", o.help) for o in self.options),
            *(_entry(name, text) for name, text in COMMON_HELP.items()),
        ]
        results = [_entry(f"{output.name} : array", output.help) for output in self.outputs]
        return "\n\n".join(
            [
                f"{self.summary}.",
                textwrap.fill(self.details, 80),
                "\n".join(["Parameters", "----------", *parameters]),
                "\n".join(["Returns", "-------", *results]),
            ]
        )


def types_of(operand: Operand) -> str:
    if operand.kind == "mask":
        return "bool or uint8"
    return "any type" if len(operand.types) > 10 else ", ".join(operand.types)


def _entry(heading: str, text: str) -> str:
    return f"{heading}\n    {text[0].upper()}{text[1:].rstrip('.')}."


def read(rows: Iterable[Any]) -> list[Operation]:
    """From what _visum.operations() gives."""
    return [
        Operation(
            name,
            summary,
            details,
            [Operand(*row) for row in inputs],
            [Operand(*row) for row in outputs],
            [Option(*row) for row in options],
        )
        for name, summary, details, inputs, outputs, options in rows
    ]
