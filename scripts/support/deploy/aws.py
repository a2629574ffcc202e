"""One stack in one region, through the `aws` and `sam` commands. Secret values travel on standard input only."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.command import BadInput, Failure
from support.deploy import tools

SETTINGS_KEY = "settings/argus.json"
HINTS = {
    "locate credentials|config profile": "run `aws configure`, or set AWS_PROFILE",
    "Expired|InvalidClientTokenId|SignatureDoesNotMatch|SSO": "renew your AWS credentials",
    "AccessDenied": "docs/deploying.md lists the access that a deploy needs",
    "Could not connect": "check the network and the region",
    "(marked|scheduled) for deletion": "wait a minute, or bring it back with `aws secretsmanager restore-secret`",
}


@dataclass(frozen=True)
class Deployed:
    parameters: dict[str, str]
    outputs: dict[str, str]


def choose_region(given: str | None) -> str:
    region = given or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    if not region:
        command = ["aws", "configure", "get", "region"]
        region = subprocess.run(command, env=tools.environment(), capture_output=True, text=True).stdout.strip()
    if not region:
        raise BadInput("no AWS region is set", "pass --region, set AWS_REGION, or run `aws configure`")
    return region


@dataclass(frozen=True)
class Stack:
    name: str
    region: str

    def call(self, *arguments: str, stdin: str = "", unless: str | None = None) -> Any:
        """The parsed answer, or None after an error whose text holds `unless`."""
        command = ["aws", *arguments, "--region", self.region, "--output", "json"]
        done = subprocess.run(command, env=tools.environment(), input=stdin, capture_output=True, encoding="utf-8")
        if done.returncode == 0:
            return json.loads(done.stdout)
        if unless and unless in done.stderr:
            return None
        hint = next((hint for pattern, hint in HINTS.items() if re.search(pattern, done.stderr)), "")
        raise Failure(f"`aws {arguments[0]} {arguments[1]}` failed: {done.stderr.strip()}", hint)

    def describe(self) -> Deployed | None:
        answer = self.call("cloudformation", "describe-stacks", "--stack-name", self.name, unless="does not exist")
        stack = answer["Stacks"][0] if answer else {}
        if stack.get("StackStatus") in ("ROLLBACK_COMPLETE", "ROLLBACK_FAILED"):
            raise Failure(
                f"the first deploy of {self.name} failed, and CloudFormation cannot update what it left",
                f"run `aws cloudformation delete-stack --stack-name {self.name} --region {self.region}`",
            )
        if not stack.get("Outputs"):
            return None
        parameters = {entry["ParameterKey"]: entry.get("ParameterValue", "") for entry in stack.get("Parameters", [])}
        if "ModelKeyName" not in parameters:
            raise BadInput(f"the stack {self.name} is not Argus", "choose another name with --stack")
        return Deployed(parameters, {entry["OutputKey"]: entry["OutputValue"] for entry in stack["Outputs"]})

    def deploy(self, template: Path, parameters: dict[str, str]) -> Deployed:
        command = ["sam", "deploy", "--template-file", str(template), "--stack-name", self.name]
        command += ["--region", self.region, "--resolve-s3", "--s3-prefix", self.name]
        command += ["--capabilities", "CAPABILITY_IAM", "--no-confirm-changeset", "--no-fail-on-empty-changeset"]
        command += ["--parameter-overrides", *(f'{name}="{value}"' for name, value in parameters.items())]
        done = subprocess.run(command, env=tools.environment(), stdin=subprocess.DEVNULL, stdout=2)
        deployed = None if done.returncode else self.describe()
        if not deployed:
            raise Failure("`sam deploy` failed", "mend the cause above, then run this again with the same input")
        return deployed

    def download_settings(self, deployed: Deployed, file: Path) -> bool:
        location = ["--bucket", deployed.outputs["BucketName"], "--key", SETTINGS_KEY]
        return self.call("s3api", "get-object", *location, str(file), unless="NoSuchKey") is not None

    def upload_settings(self, deployed: Deployed, file: Path) -> None:
        location = ["--bucket", deployed.outputs["BucketName"], "--key", SETTINGS_KEY]
        self.call("s3api", "put-object", *location, "--body", str(file), "--content-type", "application/json")

    def complete_arn(self, name: str, arn: str) -> str:
        """A policy needs the ARN with its random ending, which people often leave off."""
        if arn.split(":")[3] != self.region:
            raise BadInput(f"the secret for {name} is not in {self.region}", "replicate it there, and give that ARN")
        found = self.call("secretsmanager", "describe-secret", "--secret-id", arn, unless="ResourceNotFound")
        if not found or found.get("DeletedDate"):
            raise BadInput(f"the secret for {name} does not exist: {arn}", "check the ARN and the account")
        return str(found["ARN"])

    def store_secret(self, name: str, value: str) -> str:
        """Creates the secret or gives it a new value, and returns its ARN."""
        rest = ["--secret-string", "file:///dev/stdin"]
        stored = self.call(
            "secretsmanager", "create-secret", "--name", name, *rest, stdin=value, unless="ResourceExists"
        ) or self.call("secretsmanager", "put-secret-value", "--secret-id", name, *rest, stdin=value)
        return str(stored["ARN"])

    def erase_secret(self, arn: str) -> None:
        self.call("secretsmanager", "delete-secret", "--secret-id", arn, "--force-delete-without-recovery")
