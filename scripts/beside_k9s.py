#!/usr/bin/env python3
"""Measures unmoor beside k9s, on one real kube-apiserver and in the same terminal.

It needs a release build, the ttybench.py that measures a program in a pty, and on PATH:
  micromamba create -y -p ~/k8s -c conda-forge k9s kubernetes-server kubernetes-client etcd pyte
"""

import argparse
import http.client
import json
import os
import re
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from urllib.parse import quote

ROOT = Path(__file__).resolve().parent.parent
A_ROW = "shoot-0"
# Each key leaves a tenth of the rows, which both programs count in the table's title.
FILTER_KEYS = [
    *["--key", "_typed", "/shoot-00", r"[/>] ?shoot-00\b"],
    *["--key", "filter", "1", r"\[100(\]| of)"],
    *["--key", "filter", "2", r"\[10(\]| of)"],
    *["--key", "filter", "3", r"\[1(\]| of)"],
]


@dataclass(frozen=True)
class Program:
    command: list[str]
    all_loaded: str


@dataclass(frozen=True)
class Figures:
    first_rows_ms: float
    loaded_ms: float
    peak_mib: float
    filter_key_ms: float
    idle_cpu_percent: float


@dataclass(frozen=True)
class Bench:
    ttybench: Path
    kubeconfig: Path
    idle_seconds: int

    def run(self, program: Program, home: Path, *options: str) -> dict[str, float]:
        """The median of each thing that ttybench measures in one run."""
        settings = home / ".config/k9s/config.yaml"
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text("k9s:\n  skipLatestRevCheck: true\n", encoding="utf-8")
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "KUBECONFIG": str(self.kubeconfig)}
        command = [sys.executable, str(self.ttybench), "--runs", "1", "--timeout", "180", *options]
        output = subprocess.check_output([*command, "--", *program.command], env=environment)
        return {name: metric["median"] for name, metric in json.loads(output)["metrics"].items()}

    def first_rows_ms(self, program: Program, home: Path) -> float:
        return self.run(program, home, "--loaded", A_ROW, "--settle", "0", "--idle", "0")["loaded_ms"]

    def from_empty_cache(self, program: Program, home: Path) -> Figures:
        with tempfile.TemporaryDirectory() as another_home:
            first_rows = self.first_rows_ms(program, Path(another_home))
        options = ["--loaded", program.all_loaded, "--idle", str(self.idle_seconds), *FILTER_KEYS]
        seen = self.run(program, home, *options)
        return Figures(
            first_rows, seen["loaded_ms"], seen["rss_peak_mib"], seen["filter_ms"], seen["idle_cpu_percent"]
        )

    def bare_download_ms(self) -> float:
        """Every Shoot in pages of 500, read and thrown away."""
        config = self.kubeconfig.read_text(encoding="utf-8")
        [(port, authority)] = re.findall(r':(\d+)", certificate-authority: "(.*?)"', config)
        [token] = re.findall(r'admin, user: {token: "(\w+)"', config)
        began, position = time.perf_counter(), ""
        tls = ssl.create_default_context(cafile=authority)
        server = http.client.HTTPSConnection("127.0.0.1", int(port), context=tls)
        while True:
            path = f"/apis/core.gardener.cloud/v1beta1/shoots?limit=500&continue={quote(position)}"
            server.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            reply = server.getresponse()
            page = reply.read()
            if reply.status != http.client.OK:
                sys.exit(f"The server answered {reply.status}: {page[:200]!r}")
            more = re.search(rb'"continue":"([^"]+)"', page[:1000] + page[-1000:])
            if more is None:
                return (time.perf_counter() - began) * 1000
            position = more[1].decode()


@contextmanager
def garden(shoots: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        garden_up = [str(ROOT / "scripts/garden-up"), folder]
        subprocess.run([*garden_up, str(shoots)], check=True, stdout=subprocess.DEVNULL)
        try:
            yield Path(folder, "kubeconfig")
        finally:
            subprocess.run([*garden_up, "down"], check=True)


def medians(runs: list[Figures]) -> Figures:
    return Figures(*(statistics.median(column) for column in zip(*map(astuple, runs))))


def report(k9s: Figures, unmoor: Figures, bare_ms: float, warm_ms: float) -> None:
    rows: list[tuple[str, str, Callable[[Figures], float]]] = [
        ("First rows", "ms", lambda it: it.first_rows_ms),
        ("Everything loaded", "ms", lambda it: it.loaded_ms),
        ("Peak memory", "MiB", lambda it: it.peak_mib),
        ("One filter key", "ms", lambda it: it.filter_key_ms),
        ("CPU when idle", "%", lambda it: it.idle_cpu_percent),
    ]
    print(f"{'':20}{'k9s':>14}{'unmoor':>14}{'k9s / unmoor':>16}")
    for name, unit, of in rows:
        ratio = f"{of(k9s) / of(unmoor):.1f}" if of(unmoor) else "-"
        print(f"{name:20}{of(k9s):>10.2f} {unit:3}{of(unmoor):>10.2f} {unit:3}{ratio:>16}")
    print(f"A bare download takes {bare_ms:.0f} ms, and unmoor {unmoor.loaded_ms / bare_ms:.2f} times that.")
    print(f"With its cache, unmoor has every row on screen after {warm_ms:.0f} ms.", flush=True)


def compare(bench: Bench, binary: Path, shoots: int, runs: int) -> None:
    k9s = Program(["k9s", "--readonly", "--splashless", "-A", "-c", "shoots"], f"[{shoots:,}]")
    unmoor = Program([str(binary), "--read-only", "--context", "admin", "shoots"], f"[{shoots}]")
    # The first listing after seeding is the server's slowest, so it counts for nobody.
    bench.bare_download_ms()
    theirs, ours, bare, warm = [], [], [], []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as home:
            bare.append(bench.bare_download_ms())
            ours.append(bench.from_empty_cache(unmoor, Path(home)))
            at_once = ["--loaded", unmoor.all_loaded, "--settle", "0", "--idle", "0"]
            warm.append(bench.run(unmoor, Path(home), *at_once)["loaded_ms"])
            theirs.append(bench.from_empty_cache(k9s, Path(home)))
    print(f"\n{shoots:,} Shoots, the median of {runs}")
    report(medians(theirs), medians(ours), statistics.median(bare), statistics.median(warm))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/unmoor")
    parser.add_argument("--ttybench", type=Path, default=ROOT.parent / "shared/tools/ttybench.py")
    parser.add_argument("--shoots", type=int, nargs="+", default=[1_000, 10_000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--idle", type=int, default=15, help="seconds over which idle CPU is measured")
    options = parser.parse_args()
    for needed, flag in [(options.binary, "--binary"), (options.ttybench, "--ttybench")]:
        if not needed.is_file():
            parser.error(f"{needed} is missing; name it with {flag}")
    for shoots in options.shoots:
        with garden(shoots) as kubeconfig:
            bench = Bench(options.ttybench, kubeconfig, options.idle)
            compare(bench, options.binary.resolve(), shoots, options.runs)


if __name__ == "__main__":
    main()
