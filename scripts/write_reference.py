"""Writes docs/reference.md from the table of operations. `make docs` runs it."""

import re
import sys
from pathlib import Path

from visum import _table, _visum

ROOT = Path(__file__).parent.parent
HEADERS = {path.name: path.read_text("utf-8") for path in (ROOT / "include/visum").glob("*.h")}
# Operations whose front ends are written by hand, since they take or give lists.
BY_HAND = {
    "detect": "Cascade.detect",
    "group_rectangles": "group_rectangles",
    "non_max_suppression": "non_max_suppression",
    "draw_rectangles": "draw_rectangles",
    "good_features": "good_features",
    "track_points": "track_points",
}
INTRODUCTION = """# Reference of operations

<!-- Written by scripts/write_reference.py. -->

An operation `some_name` is `visum_some_name()` in C, `visum.some_name()` in Python and `visum
some-name` in the shell. In C, `image` is `src`, the option `size` is the field `window` or
`dst_size`, and a choice is a constant. An arrow marks a result. In Python, each function also takes
[`out`, `device`, `stream` and `layout`](python.md#calling-an-operation).

Beside these there are [`evaluate`](expressions.md), [`split` and
`merge`](layout.md#splitting-and-merging), [`pyramid`](geometry.md#pyramids), and in C
`visum_fill()`. Of the last six, only `detect` is a command.
"""
UNBOUNDED = 2**31 - 1


def cell(text: str) -> str:
    return re.sub(r"([|*<])", r"\\\1", text)


def number(value: float) -> str:
    return f"{value:,.10g}"


def values_of(option: _table.Option) -> str:
    if option.name == "dtype":
        return "a type"
    if option.choices:
        return ", ".join(f"`{choice}`" for choice in option.choices)
    kinds = {"int": "integer", "real": "number", "pair": "two integers"}
    kind = kinds.get(option.kind, option.kind)
    if option.kind == "switch" or option.least <= -UNBOUNDED:
        return kind
    end = "up" if option.most >= UNBOUNDED else f"to {number(option.most)}"
    return f"{kind}, {number(option.least)} {end}"


def default_of(option: _table.Option) -> str:
    default = option.default
    if default is None:
        return "none" if option.kind in ("list", "matrix") else "auto"
    if isinstance(default, bool):
        return "on" if default else "off"
    return f"`{default}`" if isinstance(default, str) else number(default)


def takes(operand: _table.Operand) -> str:
    least, most = operand.channels
    channels = f"{least}" if least == most else f"{least} to {most}"
    text = _table.types_of(operand) + (f"; channels: {channels}" if most else "")
    return f"{text}; optional" if operand.optional else text


def declaration(name: str) -> str:
    for header, text in HEADERS.items():
        if found := re.search(rf"visum_status visum_{name}\((.*?)\);", text, re.DOTALL):
            names = ", ".join(re.findall(r"(\w+)(?:,|$)", found[1]))
            return f"`visum_{name}({names})`, in `<visum/{header}>`"
    raise LookupError(name)


def section(operation: _table.Operation) -> str:
    arguments = ", ".join(each.split("=")[0] for each in operation.parameters(False))
    python = f"{operation.name}({arguments.split('*')[0]}...)"
    rows = [
        *((i.name, takes(i), "", i.help) for i in operation.inputs),
        *((o.name, values_of(o), default_of(o), o.help) for o in operation.options),
        *((o.name, "→", "", o.help) for o in operation.outputs),
    ]
    return "\n".join(
        [
            f"## {operation.name}\n",
            cell(f"{operation.summary}. {operation.details}\n"),
            f"C: {declaration(operation.name)}. Python: `{BY_HAND.get(operation.name, python)}`.\n",
            "| Name | Takes | Default | Meaning |",
            "|---|---|---|---|",
            *(
                f"| `{name}` | {kind} | {usual} | {cell(text)} |"
                for name, kind, usual, text in rows
            ),
            "",
        ]
    )


def reference() -> str:
    operations = _table.read([*_visum.operations(), *map(_visum.operation, BY_HAND)])
    index = ", ".join(f"[{each.name}](#{each.name})" for each in operations)
    return "\n".join([INTRODUCTION, f"{index}\n", *map(section, operations)])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference(), "utf-8")
