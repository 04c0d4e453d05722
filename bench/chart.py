"""Draws docs/speed.svg from the tables of docs/performance.md. `make docs` runs it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
LEFT, PANEL, GAP, TOP, LINE = 150, 330, 30, 74, 14  # in pixels
LEAST, MOST, TICKS = 0.25, 512, (0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)
AHEAD, BEHIND = "#1f6fb2", "#d1242f"

Ratios = dict[str, list[float]]  # of each operation's rows


def rows_with(column: str, page: str) -> Iterator[dict[str, str]]:
    for block in page.split("\n\n"):
        header, *lines = ([c.strip() for c in line.split("|")[1:-1]] for line in block.split("\n"))
        if column in header:
            yield from (dict(zip(header, line, strict=True)) for line in lines[1:] if line)


def number(cell: str) -> float:
    return float(cell.strip("*≠ ").replace(",", ""))


def operation(row: dict[str, str]) -> str:
    return row["Row"].split("`")[1]


def gpu_ratios(page: str, peers: list[str]) -> Ratios:
    ratios = defaultdict(list)
    for row in rows_with("Replay", page):
        if times := [number(row[peer]) for peer in peers if row.get(peer)]:
            ratios[operation(row)].append(min(times) / number(row["Replay"]))
    return ratios


def cpu_ratios(page: str) -> Ratios:
    ratios = defaultdict(list)
    for row in rows_with("OpenCV, 1", page):
        if row["OpenCV, 1"]:
            ratios[operation(row)].append(number(row["OpenCV, 1"]))
    return ratios


def place(panel: int, ratio: float) -> int:
    return round(LEFT + panel * (PANEL + GAP) + PANEL * math.log(ratio / LEAST, MOST / LEAST))


def text(x: int, y: int, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def axis(panel: int, title: str, bottom: int) -> Iterator[str]:
    yield text(place(panel, LEAST) + PANEL // 2, TOP - 34, title)
    for tick in TICKS:
        x, colour = place(panel, tick), "#444" if tick == 1 else "#ddd"
        yield f'<path d="M{x} {TOP - 10}V{bottom}" stroke="{colour}"/>'
        yield from (text(x, y, f"{tick:g}") for y in (TOP - 15, bottom + 13))


def dots(panel: int, y: int, ratios: list[float], hollow: bool = False) -> Iterator[str]:
    for ratio in ratios:
        colour = AHEAD if ratio >= 1 else BEHIND
        paint = f'fill="none" stroke="{colour}"' if hollow else f'fill="{colour}"'
        yield f'<circle cx="{place(panel, min(ratio, MOST))}" cy="{y}" r="3.5" {paint}/>'


def chart(page: str) -> str:
    same_run, apart = gpu_ratios(page, ["NPP", "PyTorch"]), gpu_ratios(page, ["OpenCV CUDA"])
    cpu = cpu_ratios(page)
    names = list(cpu | same_run | apart)
    width, bottom = LEFT + 2 * PANEL + GAP + 10, TOP + LINE * len(names)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 22}"'
        ' font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(width // 2, 18, "Times as fast as the peer. Each dot is a row; red ones are slower."),
        *axis(0, "GPU: ● the better of NPP and PyTorch, ○ OpenCV CUDA (separate run)", bottom),
        *axis(1, "CPU: OpenCV, on one thread", bottom),
    ]
    for index, name in enumerate(names):
        y = TOP + LINE * index
        if index % 2:
            parts.append(f'<rect y="{y - LINE // 2}" width="100%" height="{LINE}" opacity=".04"/>')
        parts.append(text(LEFT - 8, y + 4, name, "end"))
        parts += [*dots(0, y, same_run[name]), *dots(0, y, apart[name], True)]
        parts += dots(1, y, cpu[name])
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(chart((DOCS / "performance.md").read_text("utf-8")), "utf-8")
