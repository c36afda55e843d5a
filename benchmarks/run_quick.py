"""Run the short benchmarks of speed and memory, each of which prints ours beside a stock recipe."""

import subprocess
import sys
from pathlib import Path

QUICK = ("feedforward_speed", "information_gain", "word_pairs", "loading")

for name in QUICK:
    print(f"\n## {name}.py", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), "--quick"], check=True)
