"""Finds `aws`, `sam` and `cargo-lambda`: the pinned ones if they are installed, else those on PATH."""

import os
import shutil
from pathlib import Path

from support.command import ROOT, Failure


def environment() -> dict[str, str]:
    pinned = Path(os.environ.get("ARGUS_TOOLS") or ROOT / ".tools").absolute() / "sam/bin"
    path = f"{pinned}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    return {**os.environ, "PATH": path, "SAM_CLI_TELEMETRY": "0", "AWS_PAGER": ""}


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program, path=environment()["PATH"])]:
        raise Failure(f"not installed: {', '.join(missing)}", "run `scripts/install-tools sam`")
