"""What the Python scripts share: how they fail, and how they build."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Failure(Exception):
    """The cause and the next step. The exit code is 1."""

    code = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message}\nhint: {hint}" if hint else message)


class BadInput(Failure):
    code = 2


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_script(main: Callable[[], None]) -> None:
    try:
        main()
    except Failure as failure:
        say(f"error: {failure}")
        sys.exit(failure.code)
    except KeyboardInterrupt:
        sys.exit(130)


def cargo_build(*arguments: str) -> Path:
    """Builds, and returns the folder that holds the binaries."""
    if not shutil.which("cargo"):
        raise Failure("cargo is not on PATH", "install Rust, or pass --binaries")
    command = ["cargo", "build", "--locked", "--message-format=json-render-diagnostics", *arguments]
    built = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if built.returncode:
        raise Failure("the build failed", "cargo's messages are above")
    messages = map(json.loads, built.stdout.splitlines())
    return next(Path(message["executable"]).parent for message in messages if message.get("executable"))


def binary(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise BadInput(f"{folder} holds no {name}", "build it with `cargo build --workspace`")
    return (folder / name).resolve()
