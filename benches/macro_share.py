#!/usr/bin/env python3
"""Time `cargo check` after an edit in a crate of many flows, and the macros' share of it.

The share is all that rustc spends on expanding macros, AXON's compiler included. Checking the code
that they generate counts with the rest; `--flows 1` shows how much of the whole that is.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from string import Template

ROOT = Path(__file__).resolve().parent.parent
CRATE = ROOT / "target" / "macro-share"

MANIFEST = f"""
[package]
name = "macro-share"
edition = "2024"

[dependencies]
axon = {{ path = {json.dumps(str(ROOT))} }}

[workspace]
"""

FLOW = Template("""
    /// What case $n comes to.
    type Report$n { party: CitedFact, risk: RiskScore, notes: List<String>, view: Opinion? }

    flow Review$n(contract: Document, question: String) -> Report$n {
        step Facts { given: contract  ask: "List the facts on $${question}."  output: List<CitedFact> }
        step Judge { given: Facts  ask: "How risky is case $n? $edit"  output: Opinion }
        step Write { given: [contract, Facts, Judge]  ask: "Write the report." }
    }
""")

CALLER = Template("""
pub async fn party_$n(contract: &str) -> Result<String, axon::Error> {
    let report = review$n(contract, "rent").await?;
    Ok(format!("{} ({})", report.party, report.risk))
}
""")


def source(flows: int, blocks: int, edit: int) -> str:
    """The flows in so many blocks, and a caller for each. An edit lengthens the first flow."""
    written = [FLOW.substitute(n=n, edit="!" * edit if n == 0 else "") for n in range(flows)]
    programs = ("axon::axon! {" + "".join(written[at::blocks]) + "}\n" for at in range(blocks))
    return "".join(programs) + "".join(CALLER.substitute(n=n) for n in range(flows))


def check(text: str) -> tuple[float, float, float]:
    """Seconds that a check of this source takes: in all, on the CPU, and in expanding macros."""
    (CRATE / "src" / "lib.rs").write_text(text)
    command = "cargo rustc -q --profile check -- -Z time-passes -Z time-passes-format=json".split()
    # Stable rustc times its passes only with this variable, here set for the one crate.
    env = {**os.environ, "RUSTC_BOOTSTRAP": "macro_share"}
    cpu, start = children_cpu(), time.perf_counter()
    done = subprocess.run(command, cwd=CRATE, env=env, capture_output=True, text=True)
    wall, cpu = time.perf_counter() - start, children_cpu() - cpu
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    passes = [json.loads(line[5:]) for line in done.stderr.splitlines() if line.startswith("time:")]
    return wall, cpu, sum(one["time"] for one in passes if one["pass"] == "macro_expand_crate")


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(edited: str, versions: list[str]) -> None:
    runs = [check(text) for text in versions][1:]
    wall, cpu, macros = (1000 * statistics.median(column) for column in zip(*runs))
    share = statistics.median(macros / wall for wall, _, macros in runs)
    print(f"after editing {edited}: {wall:.0f} ms ({cpu:.0f} ms of CPU),", end=" ")
    print(f"of which expanding macros {macros:.0f} ms, {share:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flows", type=int, default=100)
    parser.add_argument("--blocks", type=int, default=1, help="how many `axon!` calls hold them")
    parser.add_argument("--edits", type=int, default=9)
    args = parser.parse_args()
    (CRATE / "src").mkdir(parents=True, exist_ok=True)
    (CRATE / "Cargo.toml").write_text(MANIFEST)
    shutil.copy(ROOT / "Cargo.lock", CRATE)
    edits = range(args.edits + 1)
    print(f"{args.flows} flows in {args.blocks} block(s), median of {args.edits} edits")
    report("a flow", [source(args.flows, args.blocks, edit) for edit in edits])
    unedited = source(args.flows, args.blocks, 0)
    report("Rust below them", [f"{unedited}pub const EDIT: u32 = {edit};" for edit in edits])


if __name__ == "__main__":
    main()
