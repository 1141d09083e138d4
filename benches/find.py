"""Finding taught things in a 640x480 frame: ours beside OpenCV's HOG with one linear model per class.

The examples are the 50 bundled meter digits, enlarged to 48x48, so that both sides try a window every
4 pixels. `find` has their ten classes and `find-one` takes them all as one. The frame is a photograph
with twelve other digits on it. HOG's time does not depend on its weights, which are random.

    benches/with-peers find.py FOLDER...

prints the F1 score of `teach find` instead. A folder holds classes/, other/, scenes/ and truth.tsv, whose
rows are a scene's name, a label, and x and y of a centre.
"""
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from skimage import data

cv2.setNumThreads(1)
WORKLOADS = {"find": 10, "find-one": 1}
DIGITS = Path(__file__).parent.parent / "examples/data/meter"
SIDE, STRIDE = 48, 4


def enlarged(path: Path) -> Any:
    return cv2.resize(np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)), (SIDE, SIDE))


def scene() -> Any:
    frame = cv2.resize(data.camera(), (640, 480))
    for index, path in enumerate(sorted(DIGITS.glob("tests/*/*"))[:48:4]):
        top, left = 41 + 150 * (index // 4), 53 + 147 * (index % 4)
        frame[top:top + SIDE, left:left + SIDE] = enlarged(path)
    return frame


def detectors(classes: int, cell: int) -> list[Any]:
    random, made = np.random.default_rng(0), []
    for _ in range(classes):
        hog = cv2.HOGDescriptor((SIDE, SIDE), (2 * cell, 2 * cell), (cell, cell), (cell, cell), 9)  # type: ignore[attr-defined, unused-ignore]
        hog.setSVMDetector(np.append(random.normal(0, 0.01, hog.getDescriptorSize()), -5).astype(np.float32))
        made.append(hog)
    return made


def peer_micros(hogs: list[Any], frame: Any) -> float:
    samples = []
    for _ in range(5):
        start = time.perf_counter()
        for hog in hogs:
            hog.detect(frame, 0, (STRIDE, STRIDE))
        samples.append((time.perf_counter() - start) * 1e6)
    return float(np.median(samples))


def compare(program: str, workload: str, rounds: int, backend: list[str]) -> dict[str, dict[str, float]]:
    """The rows of `benches/compare`: each side's best round."""
    classes, frame = WORKLOADS[workload], scene()
    rows: dict[str, dict[str, float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(f"{folder}/frame.png", frame)
        for index, path in enumerate(sorted(DIGITS.glob("examples/*/*"))):
            cv2.imwrite(f"{folder}/{int(path.parent.name) % classes}-{index}.png", enlarged(path))
        for round_number in range(rounds):
            print(f"{workload}: round {round_number + 1} of {rounds}", file=sys.stderr)
            line = subprocess.run([program, folder, *backend], stdout=subprocess.PIPE, check=True).stdout
            finding, fitting, things = (round(float(word), 1) for word in line.split())
            latest = {"ventral-u8": {"best": finding, "prepare": fitting, "things": things}}
            latest |= {f"opencv-hog-cell{cell}": {"best": round(peer_micros(detectors(classes, cell), frame), 1)} for cell in (4, 8)}
            rows = {name: min(row, rows.get(name, row), key=lambda row: row["best"]) for name, row in latest.items()}
    return {name: row | {"single": row["best"]} for name, row in rows.items()}


def f1(folder: Path, with_others: bool) -> float:
    """A find is right if its label is, and it is within a quarter of its size of a true one that is not taken."""
    teach = ["cargo", "run", "--quiet", "--release", "--features", "std", "--example", "teach", "--"]
    with tempfile.TemporaryDirectory() as scratch:
        def run(*arguments: Any) -> str:
            command = [*teach, *arguments, "--model", f"{scratch}/model"]
            return subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, check=True, text=True).stdout

        run("learn", folder / "classes", *["--other", folder / "other"] * with_others)
        found = [line.split("\t") for line in run("find", *sorted(folder.glob("scenes/*"))).splitlines()]
    truth = [line.split("\t") for line in (folder / "truth.tsv").read_text().splitlines()]
    left = list(truth)
    for path, label, _, *box in found:
        x, y, width, height = map(float, box)
        for row in left:
            if row[:2] == [Path(path).name, label] and np.hypot((float(row[2]) - x) / width, (float(row[3]) - y) / height) <= 0.25:
                left.remove(row)
                break
    return 200 * (len(truth) - len(left)) / (len(found) + len(truth))


if __name__ == "__main__":
    for each in (Path(argument).resolve() for argument in sys.argv[1:]):
        print(f"{each.name}: {f1(each, True):.1f} with counter-examples, {f1(each, False):.1f} without", flush=True)
