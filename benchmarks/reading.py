"""Time `hb.read_answers` against `pandas.read_csv` on the same file, each in a process of its own.

    python benchmarks/reading.py [--rows 10000000]

Each is the best of five readings by the clock. The target is a ratio of at most 2.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = 2.0
KINDS = ("integer ids", "short text ids", "20-character quoted ids", "wide, 100 workers")
TIMED = """
import resource, sys, time
import pandas as pd
from hyperbayes import read_answers
times = []
for _ in range(5):
    start = time.perf_counter()
    {call}(sys.argv[1])
    times.append(time.perf_counter() - start)
print(times[0], min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
"""


def write(path, kind, n_rows):
    """Ten classes. A long file has five answers a question by 20,000 workers, in random order."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    rng = np.random.default_rng(0)
    if kind.startswith("wide"):
        workers = {f"w{i}": rng.integers(10, size=n_rows // 100) for i in range(100)}
        csv.write_csv(pa.table({"question": np.arange(n_rows // 100), **workers}), path)
        return
    codes = {
        "question": rng.permutation(n_rows) // 5,
        "worker": rng.integers(20_000, size=n_rows),
        "answer": rng.integers(10, size=n_rows),
    }

    def names(column, size):
        if kind == "integer ids":
            return pa.array(range(size))
        if kind == "short text ids" or column == "answer":
            return pa.array([f"{column[0]}{i}" for i in range(size)])
        return pa.array([rng.bytes(10).hex() for _ in range(size)])

    table = pa.table({column: names(column, int(code.max()) + 1).take(code) for column, code in codes.items()})
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="needed" if "quoted" in kind else "none"))


def measure(call, path):
    """Seconds for the first reading and for the best, and the peak memory in GB."""
    command = [sys.executable, "-c", TIMED.format(call=call), str(path)]
    return map(float, subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.write:
        write(*args.write, args.rows)
        return
    print(f"| {args.rows:,} answers | read_csv | read_answers | Ratio | First reading | Peak memory |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "answers.csv"
        for kind in KINDS:
            # Written in a process of its own, because a child inherits its parent's peak memory.
            command = [sys.executable, __file__, f"--rows={args.rows}", "--write", path, kind]
            subprocess.run(command, check=True)
            base_first, base, base_gb = measure("pd.read_csv", path)
            first, ours, gb = measure("read_answers", path)
            print(
                f"| {kind}, {path.stat().st_size / 1e6:.0f} MB | {base:.2f} s | {ours:.2f} s "
                f"| {ours / base:.1f}{'' if ours <= TARGET * base else ' (over)'} "
                f"| {base_first:.2f} s, {first:.2f} s | {base_gb:.1f} GB, {gb:.1f} GB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
