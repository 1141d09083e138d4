"""Locating a part at a known pose: ours beside OpenCV, on the same scenes.

    benches/with-peers locate.py [--seed N] [--scenes N] [--line2d]

prints the share found, the errors and the times for each kind of scene. `benches/compare` takes its
workloads `locate` and `locate-scaled` from here. Angles are degrees, clockwise on the screen. A centre
is in pixels, where the middle of the top left pixel is (0, 0).
"""
import argparse
import functools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from skimage import data

cv2.setNumThreads(1)
PHOTOGRAPHS = ("camera", "astronaut", "coffee", "chelsea", "rocket", "coins")
Array = np.ndarray[Any, Any]
Range = tuple[float, float]
Pose = Sequence[float]
"""x, y, angle and scale, and perhaps more."""


@dataclass(frozen=True)
class Kind:
    scales: Range = (1, 1)
    covered: float = 0
    sizes: Sequence[tuple[int, int]] = ((64, 64), (96, 64), (160, 120))
    photographs: Sequence[str] = PHOTOGRAPHS
    pieces: int = 12
    """The template is the most detailed of so many."""
    present: bool = True


WORKLOADS = {"locate": Kind(), "locate-scaled": Kind(scales=(0.8, 1.25))}
KINDS = {
    "turned": WORKLOADS["locate"],
    "turned and scaled": WORKLOADS["locate-scaled"],
    "a quarter covered": Kind(covered=0.25),
    "small": Kind(sizes=((24, 24), (32, 32), (48, 32))),
    "large": Kind(sizes=((300, 240), (240, 40), (200, 200))),
    "any piece, however dull": Kind(pieces=1),
    "textures and print": Kind(photographs=("brick", "grass", "gravel", "text", "page", "moon", "cell")),
    "absent": Kind(present=False),
}


@dataclass(frozen=True)
class Scene:
    frame: Array
    template: Array
    truth: Pose


@functools.cache
def photograph(name: str) -> Array:
    picture = getattr(data, name)()
    return cv2.resize(picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (640, 480))


def affine(template: Array, angle: float, scale: float, centre: Any) -> Array:
    """The map from the template into a frame."""
    middle = (np.array(template.shape[::-1]) - 1) / 2
    matrix: Array = cv2.getRotationMatrix2D(tuple(middle), -angle, scale)
    matrix[:, 2] += np.asarray(centre) - middle
    return matrix


def scenes(kind: Kind, seed: int, count: int) -> Iterator[Scene]:
    """A detailed piece of one photograph, lying on another in other light, with noise."""
    random = np.random.default_rng(seed)
    for index in range(count):
        source, frame = (photograph(kind.photographs[i]) for i in random.choice(len(kind.photographs), 2, replace=False))
        width, height = kind.sizes[index % len(kind.sizes)]
        corners = random.integers(0, (480 - height, 640 - width), (kind.pieces, 2))
        pieces = [source[y:y + height, x:x + width] for y, x in corners]
        template = max(pieces, key=lambda piece: np.abs(cv2.Laplacian(cv2.blur(piece, (5, 5)), cv2.CV_32F)).mean()).copy()
        angle, scale = random.uniform(0, 360), np.exp(random.uniform(*np.log(kind.scales)))
        radius = scale * np.hypot(width, height) / 2
        centre = random.uniform(radius, (640 - radius, 480 - radius))
        part, matrix = template * random.uniform(0.6, 1) + random.uniform(0, 40), affine(template, angle, scale, centre)
        part[:, :int(kind.covered * width)] = random.uniform(0, 255)
        inside = cv2.warpAffine(np.ones_like(part), matrix, (640, 480)) * kind.present
        part = cv2.warpAffine(part, matrix, (640, 480), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        frame = inside * part + (1 - inside) * frame + random.normal(0, 4, frame.shape)
        yield Scene(frame.clip(0, 255).astype(np.uint8), template, (*centre, angle, scale))


def peak(values: Any, at: int) -> float:
    """The offset of a parabola's top from `at`."""
    if not 0 < at < len(values) - 1:
        return 0.0
    before, here, after = values[at - 1:at + 2]
    return (after - before) / (2 * (2 * here - before - after) + 1e-12)


def correlate(frame: Array, template: Array, pose: Pose, reach: int = 3) -> tuple[float, ...]:
    """The best (score, x, y) within `reach` pixels of a pose."""
    (x, y, angle, scale), (height, width) = pose, template.shape
    matrix = affine(np.empty((height + 2 * reach, width + 2 * reach)), angle, scale, (x, y))
    upright = cv2.warpAffine(frame, matrix, (width + 2 * reach, height + 2 * reach),
                             flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE)
    scores = cv2.matchTemplate(upright, template, cv2.TM_CCOEFF_NORMED)
    _, score, _, (column, row) = cv2.minMaxLoc(scores)
    step = [column - reach + peak(scores[row], column), row - reach + peak(scores[:, column], row)]
    return score, *(np.array([x, y]) + matrix[:, :2] @ step)


def pyramid_search(frame: Array, template: Array, scales: Range, kept: int = 6) -> Pose:
    """Coarse-to-fine correlation, as users write it with OpenCV."""
    levels = [(frame, template)]
    while min(levels[-1][1].shape) >= 24:
        levels.append((cv2.pyrDown(levels[-1][0]), cv2.pyrDown(levels[-1][1])))
    small, part = levels[-1]
    turn, growth = np.degrees(2.5 / max(part.shape)), 2.5 / max(part.shape)
    side, found = int(np.hypot(*small.shape)), []
    for scale in np.geomspace(*scales, 1 + int(np.ceil(np.log(scales[1] / scales[0]) / growth))):
        for angle in np.arange(0, 360, turn):
            canvas = np.empty((int(side / scale),) * 2)
            matrix = affine(canvas, float(angle), scale, (np.array(small.shape[::-1]) - 1) / 2)
            upright = cv2.warpAffine(small, matrix, canvas.shape, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
            _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(upright, part, cv2.TM_CCOEFF_NORMED))
            found.append((score, *(matrix @ [*(np.array(corner) + (np.array(part.shape[::-1]) - 1) / 2), 1]), angle, scale))
    for level in levels[-2::-1]:
        turn, growth, refined = turn / 2, growth / 2, []
        for _, x, y, angle, scale in sorted(found, reverse=True)[:kept]:
            x, y = 2 * x, 2 * y
            for moves in [(turn, 0.0)] + [(0.0, growth)] * (scales[0] < scales[1]):
                tries = [correlate(*level, (x, y, angle + i * moves[0], scale * (1 + i * moves[1]))) for i in range(-2, 3)]
                best = int(np.argmax([score for score, _, _ in tries]))
                offset = best - 2 + peak([score for score, _, _ in tries], best)
                (score, x, y), angle, scale = tries[best], angle + offset * moves[0], scale * (1 + offset * moves[1])
            refined.append((score, x, y, angle % 360, scale))
        found, kept = refined, max(1, kept // 3)
    return max(found)[1:]


def pyramid(scene: Scene, scales: Range) -> Callable[[], Pose]:
    return lambda: pyramid_search(scene.frame, scene.template, scales)


def line2d(scene: Scene, scales: Range) -> Callable[[], Pose]:
    """OpenCV's shape-based matcher, LINE-2D, with a template every 3 degrees and 6% of scale."""
    detector = cv2.linemod.Detector([cv2.linemod.ColorGradient.create(10, 63, 20)], [4, 8])  # type: ignore[attr-defined, unused-ignore]
    side = 16 * int(scales[1] * np.hypot(*scene.template.shape) / 16 + 2)
    middle, poses = (side - 1) / 2, {}
    for scale in np.geomspace(*scales, 1 + int(np.ceil(np.log(scales[1] / scales[0]) / 0.06))):
        for angle in range(0, 360, 3):
            matrix = affine(scene.template, angle, scale, (middle, middle))
            view = cv2.warpAffine(scene.template, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
            mask = cv2.erode(cv2.warpAffine(np.full_like(scene.template, 255), matrix, (side, side)), np.ones((3, 3)))
            index, (left, top, _, _) = detector.addTemplate([cv2.merge([view] * 3)], "part", stripes(mask))
            poses[index] = (middle - left, middle - top, angle, scale)
    frame = cv2.merge([scene.frame] * 3)

    def search() -> Pose:
        for best in detector.match([frame], 80)[0][:1]:
            right, down, angle, scale = poses[best.template_id]
            return best.x + right, best.y + down, angle, scale
        return (np.nan,) * 4

    return search


def stripes(mask: Array) -> Array:
    """LINE-2D takes points only from a mask's outline. All of this mask is outline."""
    mask = np.where(mask > 127, 255, 0).astype(np.uint8)
    mask[::3, ::3] = 0
    return mask


def summary(found: Sequence[Pose], micros: Sequence[float], shown: Sequence[Scene]) -> dict[str, float]:
    """A part is found if it is within 3 pixels and 3 degrees. The errors are medians over those."""
    errors = np.array([(np.hypot(got[0] - scene.truth[0], got[1] - scene.truth[1]), abs((got[2] - scene.truth[2] + 180) % 360 - 180))
                       for got, scene in zip(found, shown)])
    right = errors[(errors < 3).all(1)]
    pixels, degrees = np.median(right, 0) if len(right) else (3, 3)
    median = round(float(np.median(micros)), 1)
    return {"best": median, "single": median, "found": len(right) / len(shown), "pixels": round(float(pixels), 3), "degrees": round(float(degrees), 3)}


def time_peer(searches: Sequence[Callable[[], Pose]], shown: Sequence[Scene]) -> dict[str, float]:
    found, micros = [], []
    for search in searches:
        start = time.perf_counter()
        found.append(search())
        micros.append((time.perf_counter() - start) * 1e6)
    return summary(found, micros, shown)


def run_ours(program: str, shown: Sequence[Scene], scales: Range, backend: Sequence[str]) -> Array:
    """For each scene: the pose, the distance, and the microseconds to find and to prepare."""
    with tempfile.TemporaryDirectory() as folder:
        for index, scene in enumerate(shown):
            cv2.imwrite(str(Path(folder, f"frame-{index}.png")), scene.frame)
            cv2.imwrite(str(Path(folder, f"template-{index}.png")), scene.template)
        lines = subprocess.run([program, folder, *map(str, scales), *backend], stdout=subprocess.PIPE, check=True, text=True).stdout
    return np.loadtxt(lines.splitlines(), ndmin=2)


def compare(program: str, workload: str, rounds: int, backend: Sequence[str]) -> dict[str, dict[str, float]]:
    """The rows of `benches/compare`: each side's best round, of the median over 30 scenes."""
    kind = WORKLOADS[workload]
    shown = list(scenes(kind, 0, 30))
    searches = [pyramid(scene, kind.scales) for scene in shown]
    rows: dict[str, dict[str, float]] = {}
    for round_number in range(rounds):
        print(f"{workload}: round {round_number + 1} of {rounds}", file=sys.stderr)
        ours = run_ours(program, shown, kind.scales, backend)
        latest = {"opencv-pyramid": time_peer(searches, shown)}
        latest["ventral-u8"] = summary(list(ours), list(ours[:, 5]), shown) | {"prepare": round(float(np.median(ours[:, 6])), 1)}
        rows = {name: min(row, rows.get(name, row), key=lambda row: row["best"]) for name, row in latest.items()}
    return rows


def main() -> None:
    from compare import build  # It imports this file.

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scenes", type=int, default=150)
    parser.add_argument("--line2d", action="store_true", help="also LINE-2D, on 30 scenes of the first three kinds; it prepares for minutes")
    options, program = parser.parse_args(), build("locate")
    for index, (name, kind) in enumerate(KINDS.items()):
        shown = list(scenes(kind, options.seed, options.scenes))
        ours = run_ours(program, shown, kind.scales, [])
        print(f"{name}: distances {np.quantile(ours[:, 4], [0, 0.05, 0.5, 0.95]).round(2)} at 0, 5, 50 and 95%")
        if kind.present:
            print("  ventral", summary(list(ours), list(ours[:, 5]), shown), f"prepared in at most {ours[:, 6].max():.0f} us")
            print("  opencv ", time_peer([pyramid(scene, kind.scales) for scene in shown], shown), flush=True)
        if options.line2d and index < 3:
            print("  line2d ", time_peer([line2d(scene, kind.scales) for scene in shown[:30]], shown[:30]), flush=True)


if __name__ == "__main__":
    main()
