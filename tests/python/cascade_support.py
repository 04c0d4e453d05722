"""OpenCV's cascades where they are installed, and small ones written in both of its formats."""

import os
from pathlib import Path

import numpy as np

FOLDERS = [*os.environ.get("VISUM_CASCADE_PATH", "").split(":"), "/usr/share/opencv4"]
INSTALLED = sorted(
    path for folder in FOLDERS if folder for path in Path(folder).glob("*cascades/*.xml")
)


def random_stages(seed, window):
    """Trees of two nodes, whose first feature is tilted and whose second is upright."""
    random = np.random.default_rng(seed)
    width, height = window

    def node(is_tilted):
        across, down = 2 * random.integers(1, 3), random.integers(1, 4)
        x = random.integers(down * is_tilted, width - across + 1)
        y = random.integers(0, height - down - across * is_tilted + 1)
        rects = [f"{x} {y} {across} {down} -1.", f"{x} {y} {across // 2} {down} 2."]
        feature = "".join(f"<_>{rect}</_>\n" for rect in rects)
        return f"<rects>\n{feature}</rects><tilted>{is_tilted}</tilted>", random.normal(0, 0.002)

    def tree():
        return node(1), node(0), random.permutation([-1, 1, random.normal()]).round(3)

    return [[tree() for _ in range(3)] for _ in range(6)]


def document(body, attributes=""):
    return (
        '<?xml version="1.0"?>\n<opencv_storage>\n'
        f"<cascade{attributes}>\n{body}</cascade>\n</opencv_storage>\n"
    )


def old_format(stages, window):
    def tree(first, second, leaves):
        return (
            f"<_><_><feature>{first[0]}</feature>\n<threshold>{first[1]:.8e}</threshold>\n"
            f"<left_val>{leaves[0]}</left_val><right_node>1</right_node></_>\n"
            f"<_><feature>{second[0]}</feature>\n<threshold>{second[1]:.8e}</threshold>\n"
            f"<left_val>{leaves[1]}</left_val><right_val>{leaves[2]}</right_val></_></_>\n"
        )

    body = "".join(
        f"<_><trees>\n{''.join(tree(*each) for each in trees)}</trees>\n"
        f"<stage_threshold>0.1</stage_threshold><parent>{i - 1}</parent><next>-1</next></_>\n"
        for i, trees in enumerate(stages)
    )
    size = f"<size>{window[0]} {window[1]}</size>\n"
    return document(f"{size}<stages>\n{body}</stages>\n", ' type_id="opencv-haar-classifier"')


def new_format(stages, window):
    features = []

    def tree(first, second, leaves):
        features.extend([f"<_>{first[0]}</_>\n", f"<_>{second[0]}</_>\n"])
        count = len(features)
        return (
            f"<_><internalNodes>0 1 {count - 2} {first[1]:.8e}\n"
            f"-1 -2 {count - 1} {second[1]:.8e}</internalNodes>\n"
            f"<leafValues>{' '.join(map(str, leaves))}</leafValues></_>\n"
        )

    body = "".join(
        "<_><maxWeakCount>3</maxWeakCount><stageThreshold>0.1</stageThreshold>\n"
        f"<weakClassifiers>\n{''.join(tree(*each) for each in trees)}</weakClassifiers></_>\n"
        for trees in stages
    )
    return document(
        "<stageType>BOOST</stageType>\n<featureType>HAAR</featureType>\n"
        f"<height>{window[1]}</height>\n<width>{window[0]}</width>\n"
        "<featureParams><maxCatCount>0</maxCatCount></featureParams>\n"
        f"<stages>\n{body}</stages>\n<features>\n{''.join(features)}</features>\n"
    )
