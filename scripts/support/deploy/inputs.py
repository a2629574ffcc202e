"""Reads what the operator gives. No message here repeats a value, since any of them may be a secret."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from support.command import BadInput, say

MAX_INPUT_BYTES = 1 << 20
# Requiring an underscore keeps a bare base64 secret, whose padding is `=`, from being printed as a name.
NAME = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
ASSIGNMENT = re.compile(r"(?:export\s+)?(\w+)\s*=(.*)")
QUOTED = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)')(?:\s+#.*)?""")
ARN = re.compile(r"arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:[\w/+=.@-]+")
DEFAULT_PORTS = {"http": 80, "https": 443}


def read_assignments(data: bytes) -> dict[str, str]:
    """Parses a `.env` file. Nothing is expanded, the last line for a name wins, and an empty value is no value."""
    if len(data) > MAX_INPUT_BYTES:
        raise BadInput("standard input is over 1 MiB", "it should hold a few NAME=value lines")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput("standard input is not UTF-8", "save the file as UTF-8") from None
    values = {}
    for number, line in enumerate((line.strip() for line in text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        assignment = ASSIGNMENT.fullmatch(line)
        if not assignment:
            raise BadInput(f"line {number} of standard input is not NAME=value", "write it like GITHUB_TOKEN=...")
        if NAME.fullmatch(assignment[1]):
            values[assignment[1]] = unquote(assignment[2], number)
        else:
            say(f"Ignoring line {number} of standard input: Argus uses no such name.")
    return {name: value for name, value in values.items() if value}


def unquote(written: str, number: int) -> str:
    if quoted := QUOTED.fullmatch(written.strip()):
        value = quoted[2] if quoted[1] is None else re.sub(r'\\([\\"$`])', r"\1", quoted[1])
    elif written.strip().startswith(("'", '"')):
        raise BadInput(f"line {number} of standard input has unmatched quotes", "keep each value on one line")
    else:
        value = re.split(r"\s#", written, maxsplit=1)[0].strip()
    if not value.isprintable():
        raise BadInput(f"line {number} of standard input holds an invisible character", "copy the value again")
    return value


def read_arns(options: list[str]) -> dict[str, str]:
    arns = {}
    for option in options:
        name, _, arn = option.partition("=")
        if not NAME.fullmatch(name) or not ARN.fullmatch(arn):
            raise BadInput("--secret takes NAME=ARN of a Secrets Manager secret", "give values on standard input")
        arns[name] = arn
    return arns


@dataclass(frozen=True)
class Address:
    url: str
    origin: str


def read_address(name: str, text: str) -> Address:
    """The origin is spelt as a URL parser spells it, since the functions compare it as text."""
    refusal = BadInput(
        f"{name} is not a plain web address", "write it like https://git.example.com, with no user name or query"
    )
    try:
        parts = urlsplit(text)
        port = parts.port
    except ValueError:
        raise refusal from None
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname or not re.fullmatch(r"[\w.~%:/\[\]-]+", text, re.ASCII):
        raise refusal
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    origin = f"{parts.scheme}://{host}" + ("" if port in (None, DEFAULT_PORTS[parts.scheme]) else f":{port}")
    return Address(origin + parts.path.rstrip("/"), origin)
