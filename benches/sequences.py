"""Few-shot accuracy and speed of scikit-learn on sequences, on the draws of `sequences --evaluate`.

    benches/with-peers sequences.py FILE --shots 1,10

FILE is FASTA of aligned DNA, one line per sequence, or lines of a label, a tab and a text. The first
half of each class is the labelled pool and the second half the test set. The tf-idf weights are
fitted on the whole pool, without its labels.
"""
import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

DRAWS = 5
MODELS = {"1-NN": lambda: KNeighborsClassifier(1), "logistic": lambda: LogisticRegression(C=10, max_iter=500)}


def one_hot(sequences):
    letters = np.frombuffer("".join(sequences).encode(), np.uint8).reshape(len(sequences), -1, 1)
    return (letters == list(b"ACGT")).reshape(len(sequences), -1).astype(float)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--shots", default="1,10")
    options = parser.parse_args()
    lines = options.file.read_text(encoding="utf-8").splitlines()
    is_fasta = lines[0].startswith(">")
    if is_fasta:
        labels, texts = np.array([line[1:].split()[0] for line in lines[::2]]), np.array(lines[1::2])
    else:
        labels, texts = np.array([line.split("\t") for line in lines]).T

    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    pools = [members[:len(members) // 2] for members in classes]
    test = np.concatenate([members[len(members) // 2:] for members in classes])
    ngrams = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True)
    encode = one_hot if is_fasta else ngrams.fit(texts[np.concatenate(pools)]).transform

    for name, model in MODELS.items():
        for shots in map(int, options.shots.split(",")):
            scores, seconds = [], []
            for draw in range(DRAWS):
                drawn = np.concatenate([pool[draw * shots:(draw + 1) * shots] for pool in pools])
                fitted = model().fit(encode(texts[drawn]), labels[drawn])
                start = time.perf_counter()
                scores.append(np.mean(fitted.predict(encode(texts[test])) == labels[test]))
                seconds.append(time.perf_counter() - start)
            print(f"{name:9} {shots:3}-shot  {np.mean(scores):.4f}  {1e6 * min(seconds) / len(test):6.1f} us per query")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
