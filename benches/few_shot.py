#!/usr/bin/env python3
"""Few-shot accuracy and speed of what a user would pick instead, on the draws of `mnist few-shot`.

    benches/with-peers few_shot.py accuracy IDX_FOLDER
    benches/with-peers few_shot.py time
"""
import argparse
import gzip
import timeit
from pathlib import Path

import numpy as np
import scipy.ndimage
import scipy.special
import torch
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier

scipy.special.sph_harm = None  # Kymatio 0.3 imports this removed name, for 3-D only.
from kymatio.scattering2d.frontend.torch_frontend import ScatteringTorch2D

SHOTS = 1, 10, 100
DRAWS = 5
SCATTERING = ScatteringTorch2D(3, (28, 28))


def draws(labels, shots):
    """Disjoint labelled sets: draw d takes examples d*shots.. of each class, in file order."""
    for d in range(DRAWS):
        yield np.concatenate([np.flatnonzero(labels == c)[d * shots:(d + 1) * shots] for c in np.unique(labels)])


def nearest(x, y, queries):
    return KNeighborsClassifier(1).fit(x, y).predict(queries)


def kernel_ridge(x, y, queries):
    model = KernelRidge(alpha=1e-3, kernel="rbf", gamma=1 / (4 * x.var(0).sum()))
    return model.fit(x, np.eye(10)[y] - 0.1).predict(queries).argmax(1)


def normalise(image):
    """Centre, deskew and rescale by the image's moments."""
    grid, mass = np.mgrid[:28, :28], image.sum()
    centre = (grid * image).sum((1, 2)) / mass
    dy, dx = grid - centre[:, None, None]
    skew = (dy * dx * image).sum() / (dy**2 * image).sum()
    spread = np.sqrt([(dy**2 * image).sum() / mass, ((dx - skew * dy) ** 2 * image).sum() / mass])
    sy, sx = np.sqrt(spread * spread.max()) / 6
    matrix = np.array([[sy, 0], [skew * sy, sx]])
    return scipy.ndimage.affine_transform(image, matrix, centre - matrix @ [13.5, 13.5], order=1)


def scatter(images):
    batches = torch.tensor(np.array(images), dtype=torch.float32).split(200)
    return torch.cat([SCATTERING(batch).abs().sqrt().flatten(1) for batch in batches]).double().numpy()


def accuracy(folder):
    def read(name, offset):
        return np.frombuffer(gzip.decompress((folder / f"{name}-ubyte.gz").read_bytes()), np.uint8, offset=offset)

    x, y = read("train-images-idx3", 16).reshape(-1, 28, 28)[:6000] / 255, read("train-labels-idx1", 8)[:6000]
    test_x, test_y = read("t10k-images-idx3", 16).reshape(-1, 28, 28) / 255, read("t10k-labels-idx1", 8)
    for name, encode, predict in [
        ("pixels, 1-NN", lambda images: images.reshape(len(images), -1), nearest),
        ("scattering, kernel ridge", scatter, kernel_ridge),
        ("moments + scattering, kernel ridge", lambda images: scatter([normalise(i) for i in images]), kernel_ridge),
    ]:
        features, queries = encode(x), encode(test_x)
        scores = [np.mean([predict(features[d], y[d], queries) == test_y for d in draws(y, n)]) for n in SHOTS]
        print(f"{name:34}", "  ".join(f"{n}-shot {100 * s:.1f}%" for n, s in zip(SHOTS, scores)), flush=True)


def time():
    torch.set_num_threads(1)
    for batch in 1, 32, 200:
        images = torch.rand(batch, 28, 28)
        best = min(timeit.repeat(lambda: SCATTERING(images), number=1, repeat=10))
        print(f"scattering alone, batch of {batch:3}: {1e6 * best / batch:.0f} us an image")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("accuracy").add_argument("folder", type=Path, help="the four gzipped IDX files")
    commands.add_parser("time")
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    accuracy(arguments.folder) if arguments.command == "accuracy" else time()
