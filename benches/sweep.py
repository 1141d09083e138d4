"""Time layers and pooling on seeded random shapes beside the peers, worst ratio first.

`limit` is our share of the tighter of two bounds: the core's peak multiply rate, and the time that
reading the input and writing the output alone would take. u8 is set against the quantised peers too.
"""
import argparse
import json
import subprocess
import sys

import peers  # First, since it pins the other libraries to one thread.
from compare import build

import cv2
import faiss
import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.stride_tricks import sliding_window_view


def pool_steps(case, source, target):
    operator = "Average" if case["pooling"] == "mean" else "Max"
    if not case["region"]:
        return [(target, f"Global{operator}Pool", source, {})]
    side, stride = case["region"]
    return [(target, f"{operator}Pool" if side > 1 else "Identity", source, {"kernel_shape": [side] * 2, "strides": [stride] * 2} if side > 1 else {})]


def pool_array(case, maps):
    """Pools (batch, channels, rows, columns) in PyTorch."""
    maps = torch.as_tensor(maps)
    if case["region"] == [1, 1]:
        return maps
    if not case["region"]:
        return {"min": maps.amin, "max": maps.amax, "mean": maps.mean}[case["pooling"]]((2, 3), keepdim=True)
    if case["pooling"] == "min":
        return -F.max_pool2d(-maps, *case["region"])
    return (F.max_pool2d if case["pooling"] == "max" else F.avg_pool2d)(maps, *case["region"])


def pooling_peers(case, x):
    last = torch.from_numpy(x).contiguous(memory_format=torch.channels_last)
    runners = {"torch": lambda _: pool_array(case, last)} | peers.onnx_runners(pool_steps(case, "x", "y"), {}, x.shape)
    if case["region"] and len(x) == 1 and x.shape[1] <= 128:
        (side, stride), image = case["region"], np.ascontiguousarray(x[0].transpose(1, 2, 0))
        whole = np.s_[:image.shape[0] - side + 1:stride, :image.shape[1] - side + 1:stride]
        for name, pixels in ("opencv", image), ("opencv-int8", (image * 255).astype(np.uint8)):
            if case["pooling"] == "max":
                runners[name] = lambda _, a=pixels, k=np.ones((side, side), np.uint8): cv2.dilate(a, k, anchor=(0, 0))[whole]
            else:
                runners[name] = lambda _, a=pixels: cv2.blur(a, (side, side), anchor=(0, 0))[whole]
    return runners


def layer_peers(case, x):
    (height, width, channels), count, stride = case["window"], case["count"], case["stride"]
    p, size = case["p"] and float(case["p"]), height * width * channels
    templates = peers.uniform(count, channels, height, width)
    flat, last = templates.transpose(0, 2, 3, 1).reshape(count, -1).copy(), np.ascontiguousarray(x.transpose(0, 2, 3, 1))

    def on_patches(responses):
        def run(_):
            patches = sliding_window_view(last, (height, width), (1, 2))[:, ::stride, ::stride].transpose(0, 1, 2, 4, 5, 3)
            maps = torch.as_tensor(responses(np.ascontiguousarray(patches).reshape(-1, size))).reshape(*patches.shape[:3], count)
            pooled = pool_array(case, maps.permute(0, 3, 1, 2))
            return pooled.sqrt() if p == 2 else pooled
        return run

    runners, strides = {}, {"strides": [stride] * 2}
    places = len(x) * ((x.shape[2] - height) // stride + 1) * ((x.shape[3] - width) // stride + 1)
    if p not in (None, 2):
        metric = {1: faiss.METRIC_L1, np.inf: faiss.METRIC_Linf}.get(p, faiss.METRIC_Lp)
        return {
            "torch-cdist": on_patches(lambda a: torch.cdist(torch.from_numpy(a), torch.from_numpy(flat), p)),
            "faiss": on_patches(lambda a: faiss.pairwise_distances(a, flat, metric, p if metric == faiss.METRIC_Lp else 0))}
    if places * size <= 1 << 25:
        runners["gemm"] = on_patches((lambda a: faiss.pairwise_distances(a, flat)) if p else lambda a: a @ flat.T)
    if p:
        steps = [("xx", "Mul", "x x", {}), ("q", "ReduceSum", "xx", {"axes": [1]}), ("e", "Conv", "q ones", strides),
                 ("d", "Conv", "x w b", strides), ("s", "Add", "d e", {}), *pool_steps(case, "s", "m"), ("a", "Abs", "m", {}), ("y", "Sqrt", "a", {})]
        constants = {"ones": np.full((1, 1, height, width), -1 / size), "w": templates * (2 / size), "b": -(flat**2).mean(1)}
    else:
        steps, constants = [("d", "Conv", "x w", strides), *pool_steps(case, "d", "y")], {"w": templates - 0.5}
    runners |= peers.onnx_runners(steps, constants, x.shape, peers.uniform(*x.shape))
    if count <= 6 and channels <= 4 and stride == 1 and len(x) == 1:
        method, windows = cv2.TM_SQDIFF if p else cv2.TM_CCORR, flat.reshape(count, height, width, channels)
        match = (lambda t: cv2.matchTemplate(last[0], t, method)) if p or channels > 1 else lambda t: cv2.filter2D(last[0], -1, t)
        runners["opencv"] = lambda _: [pool_array(case, match(window)[None, None]) for window in windows]
    return runners


def time_peers(case):
    """{peer: microseconds per image}, at the better of one image and a batch where images are small."""
    (height, width, channels), times = case["input"], {}
    for batch in (1, 32) if case["f32"]["micros"] < 200 and height * width * channels < 1 << 16 else (1,):
        x = peers.uniform(batch, channels, height, width) * np.float32(1e-40 if case["denormal"] else 1)
        for name, run in (layer_peers if case["window"] else pooling_peers)(case, x).items():
            run(x)
            times[name] = min(times.get(name, np.inf), peers.median_seconds(lambda: run(x), 0.003, 3) / batch * 1e6)
    return times


def describe(case):
    sizes = lambda name: "x".join(map(str, case[name]))
    tuning = f"p={case['p']}" if case["p"] else "dot"
    layer = f"{case['count']} of {sizes('window')} {tuning} stride {case['stride']}" if case["window"] else "pooling alone"
    region = "global" if not case["region"] else "{}/{}".format(*case["region"])
    return f"{sizes('input')}, {layer}" + (f", {case['pooling']} {region}" if region != "1/1" else "") + (", denormal" if case["denormal"] else "")


def draw(rows, path):
    from matplotlib import figure, rcParams
    rcParams["svg.fonttype"] = "none"
    chart = figure.Figure(figsize=(7.5, 4), layout="constrained")
    axes = chart.subplots()
    for precision, marker in ("f32", "o"), ("u8", "^"):
        points = [(row["micros"], row["ratio"]) for row in rows if row["precision"] == precision]
        axes.scatter(*zip(*points), marker=marker, s=22, alpha=0.75, label=precision)
    axes.axhline(1, color="black", linewidth=1)
    axes.set(xscale="log", yscale="log", xlabel="ventral's time (µs)", ylabel="fastest peer's time ÷ ventral's", title="Random shapes: above the line, ventral is faster")
    axes.yaxis.set_major_formatter("{x:g}×")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend()
    chart.savefig(path)


def main():
    parser = argparse.ArgumentParser(prog="benches/sweep", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=60)
    parser.add_argument("--backend", nargs=1, default=[], help="force one of ventral's backends, such as avx2")
    parser.add_argument("--chart", help="draw the ratios into this .svg or .png file")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    options = parser.parse_args()
    command = [build("sweep"), str(options.seed), str(options.cases), *options.backend]
    rows = []
    for number, case in enumerate(map(json.loads, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines())):
        print(f"case {number + 1} of {options.cases}: {describe(case)}", file=sys.stderr)
        times = time_peers(case)
        for precision in "f32", "u8":
            peer = min((name for name in times if precision == "u8" or "int8" not in name), key=times.get)
            ours = case[precision]
            rows.append({"case": describe(case), "precision": precision, "micros": ours["micros"], "peer": peer, "ratio": times[peer] / ours["micros"],
                         "limit": ours["limit"] / ours["micros"], "peak": ours["compute"] / ours["micros"]})
    rows.sort(key=lambda row: row["ratio"])
    if options.chart:
        draw(rows, options.chart)
    if options.json:
        return print(json.dumps(rows))
    for row in rows:
        print("{ratio:7.2f}x {peer:17} {precision:3} {micros:10.2f} us  limit {limit:4.0%}  {case}".format(**row))
    print(f"geometric mean {np.exp(np.mean(np.log([row['ratio'] for row in rows]))):.2f}x")


if __name__ == "__main__":
    main()
