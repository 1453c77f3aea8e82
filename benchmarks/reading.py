"""Time `hb.read_answers` against `pandas.read_csv` on the same file, each in a fresh process.

    python benchmarks/reading.py [--rows 10000000]

Times are CPU seconds, so the threads that Arrow uses earn nothing. The target is a ratio of at most 2.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = 2.0
KINDS = ("integer ids", "text ids", "long text ids, quoted")
TIMED = """
import resource, sys, time
import pandas as pd
from hyperbayes import read_answers
start = time.process_time()
{call}(sys.argv[1])
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
"""


def write(path, kind, n_rows):
    """Five answers a question by 20,000 workers, with 10 classes, in random order."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    rng = np.random.default_rng(0)
    codes = {
        "question": rng.permutation(n_rows) // 5,
        "worker": rng.integers(20_000, size=n_rows),
        "answer": rng.integers(10, size=n_rows),
    }

    def names(column, size):
        if kind == "integer ids":
            return pa.array(range(size))
        if kind == "text ids" or column == "answer":
            return pa.array([f"{column[0]}{i}" for i in range(size)])
        return pa.array([rng.bytes(10).hex() for _ in range(size)])

    table = pa.table(
        {column: names(column, int(code.max()) + 1).take(code) for column, code in codes.items()}
    )
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="needed" if "quoted" in kind else "none"))


def measure(call, path, repeats):
    command = [sys.executable, "-c", TIMED.format(call=call), str(path)]
    runs = [subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(repeats)]
    return min(tuple(map(float, run.stdout.split())) for run in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.write:
        write(*args.write, args.rows)
        return 0
    print(
        f"| {args.rows:,} answers | read_csv | read_answers | Ratio | Peak memory of each "
        "|\n|---|---|---|---|---|"
    )
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "answers.csv"
        for kind in KINDS:
            # Written in a process of its own, because a child inherits its parent's peak memory.
            subprocess.run(
                [sys.executable, __file__, f"--rows={args.rows}", "--write", path, kind], check=True
            )
            (base, base_gb), (ours, our_gb) = (
                measure(c, path, args.repeats) for c in ("pd.read_csv", "read_answers")
            )
            worst = max(worst, ours / base)
            print(
                f"| {kind} ({path.stat().st_size / 1e6:.0f} MB) | {base:.1f} s | {ours:.1f} s | "
                f"{ours / base:.2f} "
                f"| {base_gb:.1f} and {our_gb:.1f} GB |",
                flush=True,
            )
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
