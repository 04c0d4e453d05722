"""Lists what programs may rely on, a fact on each line. `make docs` adds them to the record.

tests/test_interface.py fails if a recorded fact stops being true, or a new one is not recorded.
"""

import inspect
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import visum
import visum.dask
from visum import _table, _visum

ROOT = Path(__file__).parent.parent
RECORD = ROOT / "tests/interface"
Node = dict[str, Any]

# The library allocates these, so they may grow. So may a struct that opens with its size.
OWNED = {"visum_op", "visum_operand", "visum_option"}


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def ask_clang(*flags: str) -> str:
    source = "".join(f"#include <visum/{name}.h>\n" for name in ("visum", "io", "video"))
    command = ["clang", "-xc", "-fsyntax-only", f"-I{ROOT}/include", "-"]
    return output_of(*command, *(part for f in flags for part in ("-Xclang", f)), text=source)


def value_of(node: Node) -> str:
    return str(node["value"] if "value" in node else value_of(node["inner"][0]))


def declarations() -> Iterator[str]:
    for node in json.loads(ask_clang("-ast-dump=json"))["inner"]:
        name = node.get("name", "")
        if node["kind"] == "EnumDecl":
            yield from (f"{each['name']} = {value_of(each)}" for each in node["inner"])
        elif node["kind"] in ("FunctionDecl", "TypedefDecl") and name.startswith("visum_"):
            yield f"{name}: {node['type']['qualType']}"


def layouts() -> Iterator[str]:
    dump = ask_clang("-fdump-record-layouts-complete")
    for name, body, size in re.findall(r"0 \| struct (visum_\w+)\n(.*?)\[sizeof=(\d+)", dump, re.S):
        fields = re.findall(r"(\d+) \|   (\S.*) (\w+)$", body, re.MULTILINE)
        for offset, kind, field in fields:
            if not field.startswith("reserved"):
                yield f"{name}.{field}: {kind} at {offset}"
        if name not in OWNED and fields[0][2] != "size":
            yield f"sizeof({name}) = {size}"


def parameters(name: str, function: Any) -> Iterator[str]:  # noqa: ANN401
    """One that has a default may be added at the end, so the required ones are one fact."""
    try:
        every = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        yield name
        return
    yield f"{name}({', '.join(each.name for each in every if each.default is each.empty)})"
    for position, each in enumerate(every):
        if each.default is not each.empty:
            place = "" if each.kind == each.KEYWORD_ONLY else f" at {position}"
            yield f"{name}: {each.name}={each.default!r}{place}"


def python_names(module: ModuleType) -> Iterator[str]:
    for name in module.__all__:
        thing, path = getattr(module, name), f"{module.__name__}.{name}"
        yield from parameters(path, thing)
        if isinstance(thing, type) and not issubclass(thing, tuple):
            for member in vars(thing):
                if not member.startswith("_"):
                    yield from parameters(f"{path}.{member}", getattr(thing, member))


def choices() -> Iterator[str]:
    for operation in _table.read(_visum.operations()):
        for option in operation.options:
            if option.name != "dtype":
                yield from (f"{operation.name}: {option.name} takes {c}" for c in option.choices)


def flags() -> Iterator[str]:
    program = Path(os.environ.get("VISUM_BUILD", ROOT / "build/dev")) / "bin/visum"
    listing, common = output_of(program, "--help").split("Common options:")
    yield from re.findall(r"^  (?:-\w, )?(--[a-z0-9-]+)", common, re.MULTILINE)
    for command in re.findall(r"^  ([a-z]\S*)  ", listing, re.MULTILINE):
        own = output_of(program, command, "--help").split("Common options:")[0]
        yield own.splitlines()[0].removeprefix("Usage: visum ").removesuffix(" [OPTION...]")
        yield from (f"{command} {flag}" for flag in re.findall(r"^  (--\S+)", own, re.MULTILINE))


def facts() -> dict[str, set[str]]:
    return {
        "c.txt": {*declarations(), *layouts()},
        "python.txt": {*python_names(visum), *python_names(visum.dask), *choices()},
        "command-line.txt": set(flags()),
    }


def recorded(name: str) -> set[str]:
    return set((RECORD / name).read_text().splitlines())


if __name__ == "__main__":
    for file, present in facts().items():
        (RECORD / file).write_text("".join(f"{x}\n" for x in sorted(present | recorded(file))))
