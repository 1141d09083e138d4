"""The peers of a layer or a pooling that `sweep.rs` describes.

A peer may leave out a constant factor, or the last root.
"""
from itertools import accumulate

import peers  # First, since it pins the other libraries to one thread.

import cv2
import faiss
import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto

BETA = 8


def extra(case, name):
    """The number that goes with this extra, such as its cells, or 0 if the case has not got it."""
    return case.get("extra", {}).get(name, 0)


def offsets(case):
    return np.linspace(-2, 2, extra(case, "sigmoids"), dtype=np.float32)


def is_soft(case):
    return case["pooling"].startswith("soft")


def pool_steps(case, source, target):
    """A minimum is the maximum of negated distances."""
    if is_soft(case):
        mean = case | {"pooling": "mean"}
        return [("sharp", "Mul", f"{source} beta", {}), ("exp", "Exp", "sharp", {}), ("weighed", "Mul", f"exp {source}", {}),
                *pool_steps(mean, "weighed", "above"), *pool_steps(mean, "exp", "below"), (target, "Div", "above below", {})]
    operator = "Average" if case["pooling"] == "mean" else "Max"
    if not case["region"]:
        return [(target, f"Global{operator}Pool", source, {})]
    side, stride = case["region"]
    return [(target, f"{operator}Pool" if side > 1 else "Identity", source, {"kernel_shape": [side] * 2, "strides": [stride] * 2} if side > 1 else {})]


def complex_steps(case, source, target):
    """The cells, the pooling and then the orbits' frames."""
    if extra(case, "orbits"):
        return [*pool_steps(case, source, "framed"), ("n", "Cast", "shape", {"to": TensorProto.INT64}),
                ("orbits", "Reshape", "framed n", {}), (target, "ReduceMax", "orbits", {"axes": [1], "keepdims": 0})]
    steps, cells = [], [source] if extra(case, "moments") else []
    for i in range(1, extra(case, "moments")):
        steps, cells = [*steps, (f"cell{i}", "Mul", f"{cells[-1]} {source}", {})], [*cells, f"cell{i}"]
    for i in range(extra(case, "sigmoids")):
        steps += [(f"shifted{i}", "Add", f"{source} offset{i}", {}), (f"cell{i}", "Sigmoid", f"shifted{i}", {})]
        cells += [f"cell{i}"]
    if not cells:
        return pool_steps(case, source, target)
    steps += [step for cell in cells for step in pool_steps(case, cell, f"pooled_{cell}")]
    return [*steps, (target, "Concat", " ".join(f"pooled_{cell}" for cell in cells), {"axis": 1})]


def pool_array(case, maps):
    """Pools (batch, channels, rows, columns) in PyTorch."""
    maps = torch.as_tensor(maps)
    if is_soft(case):
        mean, weights = case | {"pooling": "mean"}, (maps * -BETA).exp_()
        return pool_array(mean, weights * maps) / pool_array(mean, weights)
    if case["region"] == [1, 1]:
        return maps
    if not case["region"]:
        return {"min": maps.amin, "max": maps.amax, "mean": maps.mean}[case["pooling"]]((2, 3), keepdim=True)
    if case["pooling"] == "min":
        return -F.max_pool2d(-maps, *case["region"])
    return (F.max_pool2d if case["pooling"] == "max" else F.avg_pool2d)(maps, *case["region"])


def complex_array(case, maps):
    """As `complex_steps`, in PyTorch."""
    maps = torch.as_tensor(maps)
    if frames := extra(case, "orbits"):
        maps = (torch.amin if case["pooling"] == "min" else torch.amax)(maps.unflatten(1, (frames, -1)), 1)
    cells = [*accumulate([maps] * extra(case, "moments"), torch.mul)] + [(maps + b).sigmoid_() for b in offsets(case)]
    return torch.cat([pool_array(case, cell) for cell in cells], 1) if cells else pool_array(case, maps)


def pooling_peers(case, x):
    last = torch.from_numpy(x).contiguous(memory_format=torch.channels_last)
    runners = {"torch": lambda _: pool_array(case, last)} | peers.onnx_runners(pool_steps(case, "x", "y"), {"beta": -BETA}, x.shape)
    if case["region"] and len(x) == 1 and x.shape[1] <= 128:
        (side, stride), image = case["region"], np.ascontiguousarray(x[0].transpose(1, 2, 0))
        whole = np.s_[:image.shape[0] - side + 1:stride, :image.shape[1] - side + 1:stride]
        mean = lambda a: cv2.blur(a, (side, side), anchor=(0, 0))[whole]
        if is_soft(case):
            return runners | {"opencv": lambda _: mean((weights := np.exp(image * -BETA)) * image) / mean(weights)}
        for name, pixels in ("opencv", image), ("opencv-int8", (image * 255).astype(np.uint8)):
            if case["pooling"] == "max":
                runners[name] = lambda _, a=pixels, k=np.ones((side, side), np.uint8): cv2.dilate(a, k, anchor=(0, 0))[whole]
            else:
                runners[name] = lambda _, a=pixels: mean(a)
    return runners


def layer_peers(case, x):
    (height, width, channels), count, stride = case["window"], case["count"] * (extra(case, "orbits") or 1), case["stride"]
    p, size, cosine = case["p"] and float(case["p"]), height * width * channels, extra(case, "cosine")
    rows, columns = (height // 2, width // 2) if extra(case, "padding") else (0, 0)
    templates = peers.uniform(count, channels, height, width)
    if not p:
        templates = (templates - 0.5) / 10
    if cosine:
        templates /= np.sqrt((templates**2).sum((1, 2, 3), keepdims=True))
    flatten = lambda bank: bank.transpose(0, 2, 3, 1).reshape(len(bank), -1).copy()
    flat, last = flatten(templates), np.ascontiguousarray(x.transpose(0, 2, 3, 1))
    measure = 0.5 + peers.uniform(1, channels, height, width) / 2 if extra(case, "weighted") else None
    # Under a measure, both sides are scaled by its p-th root. At infinity it is a mask, here a full one.
    roots = flatten(measure) ** np.float32(1 / p) if measure is not None and p < np.inf else None
    scaled = flat if roots is None else flat * roots

    def padded():
        return np.pad(last, [(0, 0), (rows, rows), (columns, columns), (0, 0)]) if rows or columns else last

    def finish(maps):
        """Roots wait until after a minimum."""
        maps = torch.as_tensor(maps)
        if p != 2:
            return complex_array(case, maps)
        return complex_array(case, maps.sqrt_()) if is_soft(case) else complex_array(case, maps).sqrt()

    def on_patches(responses):
        def run(_):
            patches = sliding_window_view(padded(), (height, width), (1, 2))[:, ::stride, ::stride].transpose(0, 1, 2, 4, 5, 3)
            lines = np.ascontiguousarray(patches).reshape(-1, size)
            maps = torch.as_tensor(responses(lines if roots is None else lines * roots)).reshape(*patches.shape[:3], count)
            return finish(maps.permute(0, 3, 1, 2))
        return run

    if p not in (None, 2):
        metric = {1: faiss.METRIC_L1, np.inf: faiss.METRIC_Linf}.get(p, faiss.METRIC_Lp)
        return {
            "torch-cdist": on_patches(lambda a: torch.cdist(torch.from_numpy(a), torch.from_numpy(scaled), p)),
            "faiss": on_patches(lambda a: faiss.pairwise_distances(a, scaled, metric, p if metric == faiss.METRIC_Lp else 0))}

    runners, placing = {}, {"strides": [stride] * 2, "pads": [rows, columns] * 2}
    down, across = (x.shape[2] + 2 * rows - height) // stride + 1, (x.shape[3] + 2 * columns - width) // stride + 1
    if len(x) * down * across * size <= 1 << 25:
        products = (lambda a: a @ flat.T / np.sqrt(np.einsum("ij,ij->i", a, a))[:, None]) if cosine else lambda a: a @ flat.T
        runners["gemm"] = on_patches((lambda a: faiss.pairwise_distances(a, scaled)) if p else products)

    constants = {"w": templates, "ones": np.full((1, 1, height, width), -1 / size if p else 1), "beta": -BETA}
    constants |= {f"offset{i}": b for i, b in enumerate(offsets(case))}
    if frames := extra(case, "orbits"):
        constants["shape"] = [len(x), frames, case["count"], -1]
    energies = [("xx", "Mul", "x x", {}), ("q", "ReduceSum", "xx", {"axes": [1]}), ("e", "Conv", "q ones", placing)]
    if p:
        weighed = templates if measure is None else templates * measure
        constants |= {"w": weighed * (2 / size), "b": -(weighed * templates).mean((1, 2, 3))}
        if measure is not None:
            energies, constants["ones"] = [energies[0], ("e", "Conv", "xx ones", placing)], measure / -size
        root = lambda source, target: [("a", "Abs", source, {}), (target, "Sqrt", "a", {})]
        steps = [*energies, ("d", "Conv", "x w b", placing), ("s", "Add", "d e", {})]
        steps += root("s", "m") + complex_steps(case, "m", "y") if is_soft(case) else complex_steps(case, "s", "m") + root("m", "y")
    elif cosine:
        steps = [*energies, ("l", "Sqrt", "e", {}), ("r", "Reciprocal", "l", {}), ("d", "Conv", "x w", placing),
                 ("s", "Mul", "d r", {}), *complex_steps(case, "s", "y")]
    else:
        steps = [("d", "Conv", "x w", placing), *complex_steps(case, "d", "y")]
    runners |= peers.onnx_runners(steps, constants, x.shape, peers.uniform(*x.shape))

    if count <= 6 and channels <= 4 and stride == 1 and len(x) == 1:
        method = cv2.TM_SQDIFF if p else cv2.TM_CCORR_NORMED if cosine else cv2.TM_CCORR
        windows, mask = flat.reshape(count, height, width, channels), None if roots is None else roots.reshape(height, width, channels)

        def match(window):
            if method == cv2.TM_CCORR and channels == 1:
                return cv2.filter2D(last[0], -1, window, borderType=cv2.BORDER_CONSTANT)
            return cv2.matchTemplate(padded()[0], window, method, mask=mask)

        if frames:
            runners["opencv"] = lambda _: complex_array(case, np.stack([match(window) for window in windows])[None])
        else:
            runners["opencv"] = lambda _: [complex_array(case, match(window)[None, None]) for window in windows]
    return runners


def ways(case, batches):
    """(peer, batch size, runner, input), as the workloads of `peers.py` give them."""
    height, width, channels = case["input"]
    for batch in batches:
        x = peers.uniform(batch, channels, height, width) * np.float32(1e-40 if case["denormal"] else 1)
        yield from ((name, batch, run, x) for name, run in (layer_peers if case["window"] else pooling_peers)(case, x).items())
