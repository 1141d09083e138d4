#!/usr/bin/env python3
"""Draws the README's picture from a run of `teach` on the bundled samples.

It needs matplotlib, and `teach` on the path or in the variable TEACH.
"""

import os
import subprocess
import tempfile
import wave
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.patches import Rectangle

HERE = Path(__file__).resolve().parent
DATA = HERE.parent.parent / "examples" / "data"
RIGHT, WRONG, INK = "#0b6e63", "#c2410c", "#374151"


def teach(*arguments: str | Path) -> list[list[str]]:
    command = [os.environ.get("TEACH", "teach"), *map(str, arguments)]
    return [line.split("\t") for line in subprocess.check_output(command, text=True).splitlines()]


def title(panel: SubFigure, text: str, bottom: float, top: float) -> None:
    panel.suptitle(text, x=0, ha="left", fontsize=11, color=INK)
    panel.subplots_adjust(left=0, right=1, bottom=bottom, top=top, wspace=0.08)


def meters(panel: SubFigure, model: Path) -> None:
    teach("learn", DATA / "meter/examples", "--model", model)
    first = [min(folder.iterdir()) for folder in sorted((DATA / "meter/tests").iterdir())]
    title(panel, "Taught five photographs of each digit, it names new ones", 0.2, 0.84)
    for axes, (path, label, _) in zip(panel.subplots(1, len(first)), teach("classify", "--model", model, *first)):
        axes.imshow(plt.imread(path), interpolation="lanczos")
        axes.set(xticks=[], yticks=[], frame_on=False)
        axes.set_xlabel(label, color=RIGHT if label == Path(path).parent.name else WRONG, size=14, weight="bold")


def words(panel: SubFigure, model: Path) -> None:
    teach("learn", DATA / "spoken/train", "--model", model)
    joined = model.with_suffix(".wav")
    said: list[tuple[int, str]] = []
    with wave.open(str(joined), "wb") as out:
        for path in sorted(DATA.glob("spoken/test/*/*.wav"), key=lambda path: path.name):
            with wave.open(str(path)) as word:
                if not said:
                    out.setparams(word.getparams())
                rest = bytes(word.getsampwidth() * word.getframerate() // 4)
                out.writeframes(rest + word.readframes(word.getnframes()) + rest)
            said.append((out.tell(), path.parent.name))
    with wave.open(str(joined)) as whole:
        samples = np.frombuffer(whole.readframes(whole.getnframes()), "<i2") / 32768
    title(panel, "Taught four recordings of each word, it finds them in a stream", 0, 0.84)
    axes: Axes = panel.subplots()
    # The root lets quiet speakers show beside loud ones.
    axes.plot(np.sign(samples) * np.sqrt(abs(samples)), color=INK, linewidth=0.3)
    for _, label, _, first, last, *_ in teach("find", "--model", model, joined):
        middle = (int(first) + int(last)) / 2
        colour = RIGHT if label == next(word for end, word in said if middle < end) else WRONG
        axes.axvspan(int(first), int(last), color=colour, alpha=0.14, linewidth=0)
        axes.text(middle, -1.1, label, ha="center", va="top", color=colour, size=12, weight="bold")
    axes.set(xlim=(0, len(samples)), ylim=(-1.5, 1))
    axes.set_axis_off()


def puzzle(panel: SubFigure, model: Path) -> None:
    teach("learn", DATA / "sudoku/examples", "--other", DATA / "sudoku/other", "--model", model)
    title(panel, "Taught five of each, it reads a whole page", 0.01, 0.92)
    axes: Axes = panel.subplots()
    axes.imshow(plt.imread(DATA / "sudoku/puzzle.png"), cmap="gray")
    for _, label, _, *box in teach("find", "--model", model, DATA / "sudoku/puzzle.png"):
        x, y, width, height = (float(number) for number in box)
        corner = (x - 0.42 * width, y - 0.42 * height)
        axes.add_patch(Rectangle(corner, 0.84 * width, 0.84 * height, fill=False, color=RIGHT, linewidth=1.2))
        tag = {"facecolor": RIGHT, "linewidth": 0, "pad": 1}
        axes.annotate(label, corner, ha="center", va="center", color="white", size=8, weight="bold", bbox=tag)
    axes.set_axis_off()


figure = plt.figure(figsize=(11, 3.7))
left, right = figure.subfigures(1, 2, width_ratios=[2.1, 1], wspace=0.05).flat
with tempfile.TemporaryDirectory() as folder:
    for draw, panel in zip((meters, words, puzzle), (*left.subfigures(2, 1).flat, right)):
        draw(panel, Path(folder) / f"{draw.__name__}.ventral")
figure.savefig(HERE / "opening.jpg", dpi=140, bbox_inches="tight", pad_inches=0.15, pil_kwargs={"quality": 88, "subsampling": 0})
