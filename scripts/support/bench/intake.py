"""Starts the intake function as Lambda would, and times its answer to one signed webhook."""

import hashlib
import hmac
import json
import re
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from support.bench.loopback import Request, Response, serve
from support.command import Failure

SECRET = "made-up"
ACCOUNT = "us-east-1:000000000000"
PATIENCE_SECONDS = 10


def signed_webhook() -> str:
    """As API Gateway hands it over. The description brings it to the size of a real delivery."""
    pull = {"head": {"sha": "a" * 40}, "body": "A description. " * 1600}
    body = json.dumps({"action": "opened", "number": 1, "repository": {"full_name": "team/app"}, "pull_request": pull})
    headers = {
        "host": "argus.example.com",
        "content-type": "application/json",
        "x-github-event": "pull_request",
        "x-hub-signature-256": "sha256=" + hmac.new(SECRET.encode(), body.encode(), hashlib.sha256).hexdigest(),
    }
    path = "/webhooks/github"
    context = {"stage": "$default", "timeEpoch": 0, "http": {"method": "POST", "path": path}}
    event = {"version": "2.0", "routeKey": "POST /webhooks/{host}", "rawPath": path, "requestContext": context}
    return json.dumps(event | {"headers": headers, "body": body, "isBase64Encoded": False})


class Cloud:
    """Lambda's runtime API with one event in it, Secrets Manager and SQS."""

    def __init__(self) -> None:
        self.events = [signed_webhook()]
        self.messages: list[str] = []
        self.answer: dict[str, Any] = {}
        self.answered_at = 0.0
        self.answered = threading.Event()
        self.closed = threading.Event()

    def handle(self, request: Request) -> Response:
        if request.path.endswith("/invocation/next"):
            return self.next_event()
        if request.path.endswith(("/response", "/error")):
            self.answered_at = time.perf_counter()
            self.answer = json.loads(request.body)
            self.answered.set()
            return Response(status=202)
        match request.headers["X-Amz-Target"]:
            case "secretsmanager.GetSecretValue":
                return Response(json.dumps({"SecretString": SECRET}))
            case "AmazonSQS.SendMessageBatch":
                receipts = [self.receive(entry) for entry in json.loads(request.body)["Entries"]]
                return Response(json.dumps({"Successful": receipts, "Failed": []}))
        return Response(status=400)

    def next_event(self) -> Response:
        if not self.events:
            self.closed.wait()
            return Response(status=500)
        headers = {
            "Lambda-Runtime-Aws-Request-Id": "first",
            "Lambda-Runtime-Deadline-Ms": str(int((time.time() + PATIENCE_SECONDS) * 1000)),
            "Lambda-Runtime-Invoked-Function-Arn": f"arn:aws:lambda:{ACCOUNT}:function:intake",
        }
        return Response(self.events.pop(), headers=headers)

    def receive(self, entry: dict[str, str]) -> dict[str, str]:
        self.messages.append(entry["MessageBody"])
        digest = hashlib.md5(entry["MessageBody"].encode(), usedforsecurity=False).hexdigest()
        return {"Id": entry["Id"], "MessageId": digest, "MD5OfMessageBody": digest}


def environment(address: str) -> dict[str, str]:
    return {
        "AWS_LAMBDA_RUNTIME_API": address,
        "AWS_LAMBDA_FUNCTION_NAME": "intake",
        "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
        "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "256",
        "AWS_ENDPOINT_URL": f"http://{address}",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_EC2_METADATA_DISABLED": "true",
        "GITHUB_SERVER_URL": "https://github.com",
        "ARGUS_QUEUE_EVENTS": f"http://{address}/000000000000/events.fifo",
        "ARGUS_SECRETS": f"GITHUB_WEBHOOK_SECRET,arn:aws:secretsmanager:{ACCOUNT}:secret:webhook,",
    }


def measure(program: Path) -> dict[str, float]:
    cloud = Cloud()
    with serve(cloud.handle) as address, tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        with subprocess.Popen([program], env=environment(address), stdout=log, stderr=log) as process:
            try:
                cloud.answered.wait(PATIENCE_SECONDS)
                peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            finally:
                process.kill()
        cloud.closed.set()
        if cloud.answer.get("statusCode") != 202 or len(cloud.messages) != 1 or not peak:
            log.seek(0)
            raise Failure(
                f"intake should answer 202, queue one event and stay up. It answered {cloud.answer or 'nothing'} "
                f"and queued {len(cloud.messages)}:\n{log.read().decode(errors='replace')}"
            )
    return {"time ms": (cloud.answered_at - started) * 1000, "peak MiB": int(peak[1]) / 1024}
