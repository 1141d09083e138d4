"""Time template search on photographs beside OpenCV and imageproc, and compare the positions.

    benches/with-peers photographs.py [--sides 8,16] [--imageproc]

Each photograph is resized to 640x480. A `noisy` template is a random piece of it plus noise of sigma
8; an `absent` one is a piece of the next photograph. Times are microseconds on one thread: the median
over the photographs, and our slowest. Where the two positions differ, both are scored exactly, and
ours must be at least as good.
"""
import argparse
import functools
import subprocess
import tempfile
import timeit
from pathlib import Path

import cv2
import matplotlib.cbook
import numpy as np
import skimage.data
import sklearn.datasets

HERE = Path(__file__).parent
METHODS = {"l2": (cv2.TM_SQDIFF, 2), "correlation": (cv2.TM_CCOEFF_NORMED, 3)}


@functools.cache
def photographs(colour):
    portrait = cv2.imread(str(matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))[..., ::-1]
    names = "astronaut", "chelsea", "coffee", "rocket"
    pictures = [*sklearn.datasets.load_sample_images().images, portrait, *(getattr(skimage.data, name)() for name in names)]
    if not colour:
        pictures = [cv2.cvtColor(p.copy(), cv2.COLOR_RGB2GRAY) for p in pictures]
        pictures += [getattr(skimage.data, name)() for name in ("camera", "brick", "gravel")]
    return [cv2.resize(picture, (640, 480)) for picture in pictures]


def searches(side, kind, colour):
    frames, random = photographs(colour), np.random.default_rng(side)
    for index, frame in enumerate(frames):
        source = frame if kind == "noisy" else frames[(index + 1) % len(frames)]
        y, x = random.integers(480 - side), random.integers(640 - side)
        piece = source[y:y + side, x:x + side]
        yield frame, (piece + random.normal(0, 8, piece.shape)).round().clip(0, 255).astype(np.uint8)


def exact(measure, frame, template, x, y):
    patch, template = frame[y:y + len(template), x:x + len(template)].astype(float), template.astype(float)
    if measure == "l2":
        return ((patch - template) ** 2).sum()
    patch, template = patch - patch.mean((0, 1)), template - template.mean((0, 1))
    return 1 - (patch * template).sum() / max(np.sqrt((patch**2).sum() * (template**2).sum()), 1e-30)


def answer(line):
    x, y, micros = line.split()
    return (int(x), int(y)), float(micros)


def row(ours, imageproc, folder, measure, side, kind, colour):
    method, extreme = METHODS[measure]
    times, agreeing = [], 0
    for frame, template in searches(side, kind, colour):
        files = [f"{folder}/{name}.{'ppm' if colour else 'pgm'}" for name in ("frame", "template")]
        cv2.imwrite(files[0], frame), cv2.imwrite(files[1], template)
        print(measure, 1, *files, sep="\t", file=ours.stdin, flush=True)
        found, micros = answer(ours.stdout.readline())

        def opencv():
            return cv2.minMaxLoc(cv2.matchTemplate(frame, template, method))[extreme]

        theirs = opencv()
        agreeing += found == theirs
        assert exact(measure, frame, template, *found) <= exact(measure, frame, template, *theirs) + 1e-6
        times.append([micros, 1e6 * min(timeit.repeat(opencv, number=1, repeat=3))])
        if imageproc and measure == "l2" and not colour and len(times) == 1:
            # Its loop does not depend on the pixels and takes up to seconds, so it runs once.
            slow = f"{answer(subprocess.check_output([imageproc, *files]))[1]:.0f}"
    median = np.median(times, 0)
    slow = slow if imageproc and measure == "l2" and not colour else "-"
    print(f"{measure:12} {'colour' if colour else 'grey':7} {side:4} {kind:7} {median[0]:8.0f} {np.max(times, 0)[0]:8.0f}",
          f"{median[1]:8.0f} {slow:>10} {agreeing:6}/{len(times)}", flush=True)


def programs(with_imageproc):
    from compare import build
    if not with_imageproc:
        return build("photographs"), None
    target = HERE.parent / "target" / "imageproc"
    subprocess.run(["cargo", "build", "--release", "--target-dir", target], cwd=HERE / "imageproc", check=True)
    return build("photographs"), target / "release" / "imageproc-peer"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sides", default="8,16,32,64,128", help="of the templates")
    parser.add_argument("--imageproc", action="store_true", help="build and time that peer too")
    options = parser.parse_args()
    program, imageproc = programs(options.imageproc)
    cv2.setNumThreads(1)
    print("measure      pixels  side kind     ventral  slowest   opencv  imageproc same place")
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ours:
        for colour in False, True:
            for measure in METHODS:
                for side in map(int, options.sides.split(",")):
                    for kind in "noisy", "absent":
                        row(ours, imageproc, folder, measure, side, kind, colour)


if __name__ == "__main__":
    main()
