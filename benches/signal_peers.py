"""aeon's classifiers on the `signal` workloads: ten classes of five recordings, each class a mix of two tones."""
from collections.abc import Callable, Iterator

import numpy as np

Way = tuple[str, int, Callable[[np.ndarray], np.ndarray], np.ndarray]
CLASSES, SHOTS, BATCHES = 10, 5, (1, 16, 256)
# Warping is quadratic, and is no more accurate on more steps than these.
MOST_WARPED_STEPS = 128


def recordings(labels: np.ndarray, channels: int, steps: int, random: np.random.Generator) -> np.ndarray:
    turns = 2 * np.pi * (1 + labels[:, None, None]) * np.arange(steps) / steps + np.arange(channels)[:, None]
    return (np.sin(turns) + 0.5 * np.sin(2.3 * turns) + 0.1 * random.standard_normal(turns.shape)).astype(np.float32)


def signal(channels: int, steps: int) -> Iterator[Way]:
    # Importing aeon takes seconds, which other workloads need not wait for.
    from aeon.distances import dtw_pairwise_distance
    from aeon.transformations.collection.convolution_based import MiniRocket
    from sklearn.linear_model import RidgeClassifierCV
    from sklearn.preprocessing import StandardScaler

    random, labels = np.random.default_rng(0), np.repeat(np.arange(CLASSES), SHOTS)
    taught = recordings(labels, channels, steps, random)
    queries = recordings(np.arange(max(BATCHES)) % CLASSES, channels, steps, random)

    rocket = MiniRocket(random_state=0, n_jobs=1).fit(taught)
    scaler = StandardScaler().fit(features := rocket.transform(taught))
    ridge = RidgeClassifierCV(np.logspace(-3, 3, 10)).fit(scaler.transform(features), labels)
    # The scaler folds into the ridge, which is then one product.
    weights = (ridge.coef_ / scaler.scale_).T.astype(np.float32)
    offsets = ridge.intercept_ - scaler.mean_ @ weights

    kept = np.linspace(0, steps - 1, min(steps, MOST_WARPED_STEPS)).astype(int)
    stored, short = np.ascontiguousarray(taught[..., kept]), np.ascontiguousarray(queries[..., kept])
    for batch in BATCHES:
        yield "aeon-minirocket", batch, lambda x: (rocket.transform(x) @ weights + offsets).argmax(1), queries[:batch]
        if batch <= 16:
            yield "aeon-dtw", batch, lambda x: labels[dtw_pairwise_distance(x, stored, window=0.2).argmin(1)], short[:batch]
