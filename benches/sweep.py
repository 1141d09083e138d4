"""Time seeded random cases beside the peers, worst ratio first.

The family `layers` has plain layers and poolings, one image per call, against each peer's best batch
size. `models` has the rest of the API: one item against the peers on one, and a batch on one thread
against their best. `const` sets eight cases with const shapes against the same with run-time shapes.

`limit` is our share of the tighter of two bounds: the core's peak multiply rate, and the time that
reading the input and writing the output alone would take. Exponentials and roots count as lost time.
u8 is set against the quantised peers too.
"""
import argparse
import json
import subprocess
import sys
import timeit

import peers  # First, since it pins the other libraries to one thread.
import layer_peers
from compare import build

import numpy as np


def time_peers(case):
    """{(peer, batch size): microseconds per item}"""
    if "batch" in case:
        batches = 1, case["batch"]
    else:
        batches = (1, 32) if case["f32"]["micros"] < 200 and np.prod(case["input"]) < 1 << 16 else (1,)
    if "model" in case:
        calls = peers.checked_calls(getattr(peers, case["model"])(**case["arguments"], batches=batches))
    else:
        calls = ((name, batch, lambda run=run, x=x: run(x), None) for name, batch, run, x in layer_peers.ways(case, batches))
    times = {}
    for name, batch, call, _ in calls:
        # Warming up is no noticeable part of a call that long.
        first = timeit.timeit(call, number=1)
        times[name, batch] = (first if first > 0.5 else peers.median_seconds(call, 0.003, 3)) / batch * 1e6
    return times


def compare(case):
    """A row for each of our calls."""
    times = {} if "u8 const" in case else time_peers(case)
    for call in (key for key in case if key.startswith(("f32", "u8"))):
        (precision, _, interface), ours = call.partition(" "), case[call]
        rivals = [(micros, name) for (name, batch), micros in times.items()
                  if (precision == "u8" or not peers.in_bytes(name)) and (batch == 1 or interface or "batch" not in case)]
        if interface == "const":
            rivals = [(case[precision]["micros"], "run-time shapes")]
        if rivals:
            micros, peer = min(rivals)
            yield {"case": describe(case) + (f", batch of {case['batch']}" if interface == "batch" else ""), "precision": precision,
                   "micros": ours["micros"], "peer": peer, "ratio": micros / ours["micros"],
                   "limit": ours["limit"] / ours["micros"], "peak": ours["compute"] / ours["micros"]}


def describe(case):
    if "model" in case:
        return " ".join([case["model"], *(f"{name}={value}".replace(" ", "") for name, value in case["arguments"].items())])
    sizes = lambda name: "x".join(map(str, case[name]))
    tuning = f"p={case['p']}" if case["p"] else "dot"
    layer = f"{case['count']} of {sizes('window')} {tuning} stride {case['stride']}" if case["window"] else "pooling alone"
    layer += "".join(f", {name}" + (f" {number}" if number > 1 else "") for name, number in case.get("extra", {}).items() if name != "soft")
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
    parser.add_argument("--family", choices=["layers", "models", "const"], default="layers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=60)
    parser.add_argument("--backend", nargs=1, default=[], help="force one of ventral's backends, such as avx2")
    parser.add_argument("--chart", help="draw the ratios into this .svg or .png file")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    options = parser.parse_args()
    command = [build("sweep"), str(options.seed), str(options.cases), *options.backend, options.family]
    ours = subprocess.run(command, stdout=subprocess.PIPE)
    if ours.returncode:
        sys.exit(ours.returncode)
    cases, rows = [json.loads(line) for line in ours.stdout.splitlines()], []
    for number, case in enumerate(cases, 1):
        print(f"case {number} of {len(cases)}: {describe(case)}", file=sys.stderr)
        rows += compare(case)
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
