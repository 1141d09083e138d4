"""Time ventral beside its peers, on one thread, in a default build.

The two sides alternate over several rounds, and each keeps its best round. Times are microseconds
per item: `best` at the best batch size, `single` for one item per call.
"""
import argparse
import functools
import json
import signal
import subprocess
import sys
from pathlib import Path

import instruction_sets

if __name__ == "__main__":
    instruction_sets.hold()

import peers  # Before the other libraries, as it keeps them to one thread.

import find
import locate

# These workloads give both sides the same files. Each module has a benchmark program of its name.
ON_FILES = {workload: module for module in (find, locate,) for workload in module.WORKLOADS}
WORKLOADS = [*peers.WORKLOADS, *ON_FILES]


@functools.cache
def build(bench):
    """The path of one of the crate's benchmark programs."""
    command = ["cargo", "bench", "--features", "std", "--bench", bench, "--no-run", "--message-format", "json-render-diagnostics"]
    messages = subprocess.run(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True).stdout
    return next(m["executable"] for m in map(json.loads, messages.splitlines()) if m.get("executable"))


def compare(workload, options):
    if module := ON_FILES.get(workload):
        return module.compare(build(module.__name__), workload, options.rounds, options.backend)
    program, rows, calls = build("timings"), {}, peers.checked_calls(peers.WORKLOADS[workload]())
    for round_number in range(options.rounds):
        print(f"{workload}: round {round_number + 1} of {options.rounds}", file=sys.stderr)
        ours = subprocess.run([program, workload, *options.backend], stdout=subprocess.PIPE, check=True).stdout
        for name, row in (json.loads(ours)[workload] | peers.measure(calls)).items():
            kept = rows.setdefault(name, {})
            kept |= {key: min(value, kept.get(key, value)) for key, value in row.items() if value is not None}
    return rows


def print_rows(workload, rows):
    for name, row in sorted(rows.items(), key=lambda item: item[1]["best"]):
        rivals = [r["best"] for peer, r in rows.items() if not peer.startswith("ventral") and
                  (name == "ventral-u8" or not peers.in_bytes(peer))]
        note = f"{min(rivals) / row['best']:.1f}x the fastest peer" if name.startswith("ventral") and rivals else ""
        note += f"largest error {row['error']:.2g}" if "error" in row else ""
        note += f"   found {row['found']:.0%}" if "found" in row else ""
        print(f"{workload:16} {name:17} best {row['best']:>9} us   single {row.get('single', '-'):>9} us   {note}".rstrip(), flush=True)


def main():
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    parser = argparse.ArgumentParser(prog="benches/compare", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of a table")
    parser.add_argument("--backend", nargs=1, default=[], help="force one of ventral's backends; avx2 and avx-vnni hold the peers to the same")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    if unknown := [name for name in options.workloads if name not in WORKLOADS]:
        parser.error(f"no workload is called {unknown[0]}; choose from {', '.join(WORKLOADS)}")
    results = {}
    for workload in options.workloads or WORKLOADS:
        results[workload] = compare(workload, options)
        if not options.json:
            print_rows(workload, results[workload])
    if options.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
