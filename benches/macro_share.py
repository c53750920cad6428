#!/usr/bin/env python3
"""Time `cargo check` after an edit in a crate of many flows, and what the macro adds to it.

What it adds is measured against the same crate with plain structs and empty functions in place of
the flows. So it counts rustc's work on the generated code, as well as the expansion.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import NamedTuple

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

BY_HAND = Template("""
#[derive(Debug, Clone, PartialEq)]
pub struct Report$n {
    pub party: axon::CitedFact,
    pub risk: axon::RiskScore,
    pub notes: Vec<String>,
    pub view: Option<axon::Opinion>,
}

pub async fn review$n(_contract: &str, _question: &str) -> Result<Report$n, axon::Error> {
    std::future::pending().await
}
""")

# The text of each file in `src`, by name.
Files = dict[str, str]


class Timing(NamedTuple):
    cpu: float
    expanding: float
    """The part of the wall time, from 0 to 1, that went to expanding macros."""


def each(template: Template, flows: int, edit: int = 0) -> str:
    """The template for every flow. An edit lengthens the first."""
    return "".join(template.substitute(n=n, edit="!" * edit * (n == 0)) for n in range(flows))


def crate(items: str, flows: int, edit: int = 0) -> Files:
    """These items, a caller for each flow, and a constant that an edit changes."""
    return {"lib.rs": f"{items}{each(CALLER, flows)}pub const EDIT: u32 = {edit};"}


def inline(flows: int, edit: int = 0) -> str:
    return f"axon::axon! {{{each(FLOW, flows, edit)}}}"


def included(flows: int, edit: int) -> Files:
    rust = crate('axon::include_axon!("src/flows.axon");', flows)
    return {**rust, "flows.axon": each(FLOW, flows, edit)}


def check(files: Files) -> Timing:
    for name, text in files.items():
        (CRATE / "src" / name).write_text(text)
    command = "cargo rustc -q --profile check -- -Z time-passes -Z time-passes-format=json".split()
    # Stable rustc times its passes only with this variable, here set for the one crate.
    env = {**os.environ, "RUSTC_BOOTSTRAP": "macro_share"}
    cpu, start = children_cpu(), time.perf_counter()
    done = subprocess.run(command, cwd=CRATE, env=env, capture_output=True, text=True)
    wall, cpu = time.perf_counter() - start, children_cpu() - cpu
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    passes = [json.loads(line[5:]) for line in done.stderr.splitlines() if line.startswith("time:")]
    expanding = sum(one["time"] for one in passes if one["pass"] == "macro_expand_crate")
    return Timing(cpu, expanding / wall)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def median(version: Callable[[int], Files], edits: int) -> Timing:
    """The median check after an edit. The first version only warms rustc's cache."""
    runs = [check(version(edit)) for edit in range(edits + 1)][1:]
    return Timing(*(statistics.median(column) for column in zip(*runs)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flows", type=int, default=100)
    parser.add_argument("--edits", type=int, default=9)
    args = parser.parse_args()
    flows: int = args.flows
    (CRATE / "src").mkdir(parents=True, exist_ok=True)
    (CRATE / "Cargo.toml").write_text(MANIFEST)
    shutil.copy(ROOT / "Cargo.lock", CRATE)

    floor = median(lambda edit: crate(each(BY_HAND, flows), flows, edit), args.edits).cpu
    print(f"{flows} flows, median of {args.edits} edits. With no macro: {floor:.2f} CPU s")
    print(f"{'after editing':24}{'CPU s':>6}{'the macro adds':>16}{'expansion alone':>17}")
    versions: dict[str, Callable[[int], Files]] = {
        "a flow in `axon!`": lambda edit: crate(inline(flows, edit), flows),
        "a flow in a file": lambda edit: included(flows, edit),
        "Rust below the block": lambda edit: crate(inline(flows), flows, edit),
    }
    for edited, version in versions.items():
        cpu, expanding = median(version, args.edits)
        print(f"{edited:24}{cpu:6.2f}{1 - floor / cpu:16.0%}{expanding:17.0%}")


if __name__ == "__main__":
    main()
