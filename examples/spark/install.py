"""Installs Spark from PyPI, and the jars of pom.xml from Maven Central."""

import fcntl
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Tools:
    python: Path
    home: Path
    jars: Path


def install(folder: Path) -> Tools:
    """Installs into a folder whatever has changed since the last time."""
    require("java", "Java 17 or 21")
    folder.mkdir(parents=True, exist_ok=True)
    venv, jars = folder / "spark-venv", folder / "spark-jars"
    python = venv / "bin" / "python3"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        refresh(
            venv,
            HERE / "requirements.txt",
            [sys.executable, "-m", "venv", str(venv)],
            [
                str(python),
                "-m",
                "pip",
                "install",
                "--quiet",
                "--requirement",
                str(HERE / "requirements.txt"),
            ],
        )
        maven = ["mvn", "--quiet", "--batch-mode", "--file", str(HERE / "pom.xml")]
        refresh(
            jars,
            HERE / "pom.xml",
            [*maven, "dependency:copy-dependencies", f"-DoutputDirectory={jars}"],
        )
    return Tools(
        python=python, home=next(venv.glob("lib/*/site-packages/pyspark")), jars=jars
    )


def refresh(target: Path, pins: Path, *commands: list[str]) -> None:
    """Makes a folder anew, unless it holds a copy of the pins that it was made from."""
    made_from = target / pins.name
    if made_from.exists() and made_from.read_bytes() == pins.read_bytes():
        return
    print(f"Installing what {pins.name} lists into {target}", file=sys.stderr)
    shutil.rmtree(target, ignore_errors=True)
    for command in commands:
        require(command[0], f"the command {command[0]}")
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
            sys.exit(f"Could not install what {pins} lists")
    shutil.copy(pins, made_from)


def require(command: str, what: str) -> None:
    if shutil.which(command) is None:
        sys.exit(f"This needs {what} on the PATH")
