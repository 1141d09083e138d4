"""Few-shot accuracy of the methods that users pick for real pictures, by the protocol of pictures.rs.

Each method is scored with the best of three readouts, chosen on the test pictures, which flatters it.
The networks' weights come from the Hugging Face hub.
"""
import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from skimage.feature import hog

Describe = Callable[[Image.Image], np.ndarray]
Readout = Callable[[np.ndarray, np.ndarray], np.ndarray]
NETWORKS = {"mobilenet-v2": "mobilenetv2_100.ra_in1k", "resnet-18": "resnet18.a1_in1k"}


def gradients(picture: Image.Image) -> np.ndarray:
    return hog(np.asarray(picture.convert("L").resize((48, 48), Image.Resampling.BICUBIC), float), 9, (8, 8), (2, 2))


def network(name: str) -> Describe:
    import timm

    model = timm.create_model(name, pretrained=True, num_classes=0).eval()

    def features(picture: Image.Image) -> np.ndarray:
        pixels = np.asarray(picture.convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)) / 255
        pixels = (pixels - model.pretrained_cfg["mean"]) / model.pretrained_cfg["std"]
        with torch.no_grad():
            return model(torch.tensor(pixels).float().permute(2, 0, 1)[None])[0].numpy()

    return features


def draws(labels: np.ndarray, shots: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    for draw in range(10):
        taught = np.array([members[(draw * shots + i) % len(members)] for members in classes for i in range(shots)])
        yield taught, np.setdiff1d(np.arange(len(labels)), taught)


def accuracy(features: np.ndarray, labels: np.ndarray, shots: int) -> float:
    unit = features / (np.linalg.norm(features, axis=1, keepdims=True) + 1e-12)
    cosines, targets = unit @ unit.T, np.eye(labels.max() + 1)[labels] - 1 / (labels.max() + 1)

    def ridge(kernel: np.ndarray, penalty: float) -> Readout:
        return lambda a, b: kernel[np.ix_(b, a)] @ np.linalg.solve(kernel[np.ix_(a, a)] + penalty * np.eye(len(a)), targets[a])

    readouts: list[Readout] = [
        lambda a, b: targets[a][cosines[np.ix_(b, a)].argmax(1)],
        ridge(cosines, 0.1),
        ridge(np.exp((cosines - 1) / np.median(1 - cosines)), 0.03),
    ]
    return max(float(np.mean([np.mean(scores(a, b).argmax(1) == labels[b]) for a, b in draws(labels, shots)])) for scores in readouts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, metavar="DIR", help="a folder with one sub-folder of pictures per class")
    parser.add_argument("--method", action="append", choices=["hog", *NETWORKS], help="by default, all")
    options = parser.parse_args()
    for method in options.method or ["hog", *NETWORKS]:
        describe = gradients if method == "hog" else network(NETWORKS[method])
        for folder in options.sets:
            paths = sorted(folder.glob("*/*"))
            labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
            features = np.array([describe(Image.open(path)) for path in paths], float)
            print(folder.name, method, *(f"{100 * accuracy(features, labels, shots):.1f}" for shots in (1, 5)), sep="\t", flush=True)


if __name__ == "__main__":
    main()
