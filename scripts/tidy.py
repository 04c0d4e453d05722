"""Runs clang-tidy once on each C file of a build: scripts/tidy.py BUILD_DIR."""

import json
import os
import re
import subprocess
import sys
import zlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Command = dict[str, str]
ONLY_FOR_GCC = re.compile(r" -(fsched|mstringop)\S+")


def one_command_per_file(build: Path) -> list[Command]:
    """A SIMD file's name picks its instruction set, so that a new file changes no other's."""
    by_file: dict[Path, list[Command]] = defaultdict(list)
    for command in json.loads((build / "compile_commands.json").read_text()):
        file = Path(command["file"]).resolve()
        if file.suffix == ".c" and not file.is_relative_to(build):
            by_file[file].append(command | {"command": ONLY_FOR_GCC.sub("", command["command"])})
    return [each[zlib.crc32(file.name.encode()) % len(each)] for file, each in by_file.items()]


def is_tidy(file: str, database: Path) -> bool:
    """One process a file: given several, clang-tidy 14 takes every va_list for uninitialised."""
    command = ["clang-tidy", "--quiet", f"-p={database}", file]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    commands = one_command_per_file(build)
    (folder / "compile_commands.json").write_text(json.dumps(commands))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        tidy = list(pool.map(lambda command: is_tidy(command["file"], folder), commands))
    print(f"clang-tidy: {sum(tidy)} of {len(tidy)} files have no findings")
    return 0 if all(tidy) else 1


if __name__ == "__main__":
    sys.exit(main())
