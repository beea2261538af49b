#!/usr/bin/env python3
"""Runs Spark on loopback until Ctrl-C: a master, two workers, and a Connect server with Delta Lake."""

import argparse
import json
import os
import select
import shutil
import signal
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from daemons import HOST, Daemon, claim_ports, listens
from install import Tools, install

WORKERS = 2
START_SECONDS = 600
# The optimising compiler costs more than it gains in the processes that only coordinate.
LIGHT_JVM = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"


@dataclass(frozen=True)
class Options:
    dir: Path
    tools: Path
    port: int
    cores: int
    memory: str
    conf: list[str]
    stop_on_eof: bool


def parse_options() -> Options:
    cache = Path(__file__).resolve().parents[2] / ".cache" / "spark"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "dir", type=Path, help="takes the logs and Spark's scratch files"
    )
    parser.add_argument(
        "--tools",
        type=Path,
        default=cache,
        help="where Spark and its jars are installed",
    )
    parser.add_argument(
        "--port",
        type=int,
        default=15002,
        help="of the Connect server; 0 takes a free one",
    )
    parser.add_argument(
        "--cores",
        type=int,
        default=max(1, (os.cpu_count() or 1) // WORKERS),
        help="of each worker",
    )
    parser.add_argument(
        "--memory", default="2g", help="of each worker, and of the Connect server"
    )
    parser.add_argument(
        "--conf",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a further Spark setting",
    )
    parser.add_argument(
        "--stop-on-eof", action="store_true", help="stop when standard input ends"
    )
    arguments = parser.parse_args()
    arguments.dir, arguments.tools = arguments.dir.resolve(), arguments.tools.resolve()
    return Options(**vars(arguments))


def environment(options: Options, tools: Tools, memory: str) -> dict[str, str]:
    return os.environ | {
        "SPARK_HOME": str(tools.home),
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_DIST_CLASSPATH": str(tools.jars / "*"),
        "SPARK_CONF_DIR": str(Path(__file__).resolve().parent),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_HOSTNAME": HOST,
        "SPARK_LOCAL_DIRS": str(options.dir / "scratch"),
        "SPARK_DAEMON_MEMORY": memory,
        "SPARK_DAEMON_JAVA_OPTS": f"{LIGHT_JVM} -Dspark.master.rest.enabled=false -Dspark.ui.killEnabled=false",
        "PYSPARK_PYTHON": str(tools.python),
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def connect_settings(options: Options, port: int, ui_port: int) -> list[str]:
    tasks = WORKERS * options.cores
    settings = {
        "spark.connect.grpc.binding.address": HOST,
        "spark.connect.grpc.binding.port": port,
        "spark.ui.port": ui_port,
        "spark.executor.memory": options.memory,
        "spark.cores.max": tasks,
        "spark.sql.shuffle.partitions": 2 * tasks,
        "spark.databricks.delta.snapshotPartitions": 1,
    }
    pairs = [f"{key}={value}" for key, value in settings.items()] + options.conf
    return [word for pair in pairs for word in ("--conf", pair)]


def run(options: Options, tools: Tools, stack: ExitStack) -> None:
    port, master_port, ui_port = claim_ports(options.port, 0, 0)
    master_url = f"spark://{HOST}:{master_port}"
    description = options.dir / "cluster.json"
    stack.callback(shutil.rmtree, options.dir / "scratch", ignore_errors=True)

    def start(
        name: str, script: str, *arguments: object, memory: str = "256m"
    ) -> Daemon:
        command = [str(tools.home / "bin" / script), *map(str, arguments)]
        daemon = Daemon(
            options.dir / f"{name}.log", command, environment(options, tools, memory)
        )
        stack.callback(daemon.stop)
        return daemon

    def wait_for(listening: int, daemons: list[Daemon]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not listens(listening):
            for daemon in daemons:
                daemon.require_running()
            if time.monotonic() > deadline:
                sys.exit(
                    f"Spark did not start in {START_SECONDS} seconds: see the logs in {options.dir}"
                )
            time.sleep(0.2)

    def describe() -> None:
        staged = description.with_suffix(".new")
        addresses = {"connect": f"sc://{HOST}:{port}", "ui": f"http://{HOST}:{ui_port}"}
        staged.write_text(
            json.dumps(
                addresses
                | {
                    "python": str(tools.python),
                    "workers": [w.process.pid for w in workers],
                }
            )
        )
        staged.replace(description)

    loopback = ["--host", HOST, "--webui-port", 0]
    master = start(
        "master",
        "spark-class",
        "org.apache.spark.deploy.master.Master",
        *loopback,
        "--port",
        master_port,
    )
    wait_for(master_port, [master])
    worker = [
        "org.apache.spark.deploy.worker.Worker",
        *loopback,
        "--cores",
        options.cores,
        "--memory",
        options.memory,
    ]
    workers = [
        start(
            f"worker{n}",
            "spark-class",
            *worker,
            "--work-dir",
            options.dir / f"worker{n}",
            master_url,
        )
        for n in range(1, WORKERS + 1)
    ]
    server = [
        "--class",
        "org.apache.spark.sql.connect.service.SparkConnectServer",
        "--master",
        master_url,
    ]
    connect = start(
        "connect",
        "spark-submit",
        *server,
        *connect_settings(options, port, ui_port),
        memory=options.memory,
    )
    wait_for(port, [master, *workers, connect])

    describe()
    stack.callback(description.unlink)
    print(
        f"Spark is ready, and shows its jobs at http://{HOST}:{ui_port}. In another terminal:\n"
    )
    print(f"  freshet serve --data DIR --spark sc://{HOST}:{port}", flush=True)
    watched = [sys.stdin] if options.stop_on_eof else []
    while not select.select(watched, [], [], 1)[0] or sys.stdin.readline():
        master.require_running()
        connect.require_running()
        for ended in [w for w in workers if w.process.poll() is not None]:
            print(
                f"A worker has ended, and is started again: see {ended.log}", flush=True
            )
            ended.stop()
            ended.start()
            describe()


def main() -> None:
    options = parse_options()
    options.dir.mkdir(parents=True, exist_ok=True)
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def leave(*_: object) -> None:
        for ending in endings:
            signal.signal(
                ending, signal.SIG_IGN
            )  # a second Ctrl-C must not cut the stopping short
        sys.exit(0)

    for ending in endings:
        signal.signal(ending, leave)
    tools = install(options.tools)
    with ExitStack() as stack:
        run(options, tools, stack)


if __name__ == "__main__":
    main()
