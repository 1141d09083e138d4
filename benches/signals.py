"""Few-shot accuracy on recordings, and the F1 of `teach find` on streams joined from them.

Each FOLDER holds one sub-folder of CSV or WAV files per class. With n examples a class, draw d of ten
teaches files (d n + i) mod count, for i below n, and tests on the others. All goes through `teach`.
"""
import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

DRAWS = 10
HALVES = {"all": (0, 2), "first": (0, 1), "second": (1, 2)}


def build_teach() -> str:
    command = ["cargo", "build", "--release", "--features", "std", "--example", "teach", "--message-format", "json-render-diagnostics"]
    messages = subprocess.run(command, cwd=Path(__file__).parent.parent, stdout=subprocess.PIPE, check=True).stdout
    return str(next(m["executable"] for m in map(json.loads, messages.splitlines()) if m.get("executable")))


def run(*command: str | Path) -> list[list[str]]:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return [line.split("\t") for line in done.stdout.splitlines()]


def models(teach: str, classes: list[list[Path]], shots: int) -> Iterator[tuple[Path, list[Path]]]:
    """Each draw's model, and the files that it was not taught."""
    for draw in range(DRAWS):
        taught = {files[(draw * shots + i) % len(files)] for files in classes for i in range(shots)}
        with tempfile.TemporaryDirectory() as scratch:
            for path in taught:
                link = Path(scratch, "taught", path.parent.name, path.name)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path.resolve())
            model = Path(scratch, "model.ventral")
            run(teach, "learn", Path(scratch, "taught"), "--model", model)
            yield model, [path for files in classes for path in files if path not in taught]


def accuracy(teach: str, model: Path, tests: list[Path]) -> float:
    return float(np.mean([Path(path).parent.name == label for path, label, _ in run(teach, "classify", "--model", model, *tests)]))


def join(tests: list[Path], target: Path, random: np.random.Generator) -> list[tuple[str, int, int]]:
    """Writes the recordings in random order with rest between them and noise throughout, and returns where each lies.

    Sound has 0.4 to 1 s of rest, and noise at -66 dBFS. A sensor rests at its mean for 0.6 to 1.5 times
    the median recording, and its noise is 3% of its spread.
    """
    shuffled = [tests[index] for index in random.permutation(len(tests))]
    if target.suffix == ".wav":
        parts, rate = [soundfile.read(path, always_2d=True)[0] for path in shuffled], soundfile.info(tests[0]).samplerate
        rest, noise, pause = np.zeros(1), np.full(1, 5e-4), (0.4 * rate, rate)
    else:
        parts = [np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2) for path in shuffled]
        length = np.median([len(part) for part in parts])
        rest, noise, pause = np.vstack(parts).mean(0), 0.03 * np.vstack(parts).std(0), (0.6 * length, 1.5 * length)
    pieces, truth, end = [], [], 0
    for path, part in zip(shuffled, parts):
        pieces += [np.tile(rest, (int(random.uniform(*pause)), 1)), part]
        end += len(pieces[-2]) + len(part)
        truth.append((path.parent.name, end - len(part), end))
    joined = np.vstack([*pieces, pieces[0]])
    joined += noise * random.standard_normal(joined.shape)
    if target.suffix == ".wav":
        soundfile.write(target, joined.clip(-1, 1), rate)
    else:
        np.savetxt(target, joined, "%.5g", ",", header=tests[0].read_text().splitlines()[0], comments="")
    return truth


def f1(teach: str, model: Path, tests: list[Path], random: np.random.Generator) -> float:
    """An event is right if its label is, and its middle lies in a recording that no earlier event has taken."""
    stream = model.with_name("stream" + tests[0].suffix)
    truth = join(tests, stream, random)
    events = [(line[1], (int(line[3]) + int(line[4])) / 2) for line in run(teach, "find", "--model", model, stream)]
    found = sum(any(label == said and start <= middle < end for said, middle in events) for label, start, end in truth)
    return 2 * found / (len(truth) + len(events))


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/with-peers signals.py", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--half", choices=HALVES, default="all", help="use only this half of each class's files")
    parser.add_argument("--teach", help="a teach program that is already built")
    options = parser.parse_args()
    teach, (start, stop), rows = options.teach or build_teach(), HALVES[options.half], []
    print("set\t1 example\t5 examples\tF1 in a stream, 5 examples")
    for folder in options.folders:
        classes = [sorted(path.iterdir()) for path in sorted(folder.iterdir()) if path.is_dir()]
        classes = [files[start * len(files) // 2:stop * len(files) // 2] for files in classes]
        random = np.random.default_rng(0)
        one = [accuracy(teach, *draw) for draw in models(teach, classes, 1)]
        five = [(accuracy(teach, *draw), f1(teach, *draw, random)) for draw in models(teach, classes, 5)]
        rows.append([np.mean(one), *np.mean(five, 0)])
        print(folder.name, *(f"{100 * figure:.1f}" for figure in rows[-1]), sep="\t", flush=True)
    print("mean", *(f"{100 * figure:.1f}" for figure in np.mean(rows, 0)), sep="\t")


if __name__ == "__main__":
    main()
