"""Print a container's changes, and go on where the last run ended. See README.md."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

import grpc  # type: ignore[import-untyped]
from freshet.v1 import freshet_pb2, freshet_pb2_grpc  # type: ignore[import-not-found]


def save(path: Path, token: str) -> None:
    """Replace the file in one step, so that it always holds a whole token."""
    draft = path.with_name(path.name + ".new")
    draft.write_text(token)
    draft.replace(path)


def subscribe(args: argparse.Namespace, channel: grpc.Channel) -> None:
    """Read one stream, from the saved token on."""
    database, _, container = args.container.partition(".")
    request = freshet_pb2.FeedRequest(
        database=database,
        container=container,
        start=args.token_file.read_text() if args.token_file.exists() else "snapshot",
        all_versions=True,
        omit_previous=True,
        follow=args.follow,
    )
    key = [("authorization", "Bearer " + os.environ["FRESHET_KEY"])]
    for message in freshet_pb2_grpc.FreshetStub(channel).Feed(request, metadata=key):
        for change in message.changes:
            op = freshet_pb2.Change.Op.Name(change.op)
            print(op, json.dumps(change.id), change.document.decode(), flush=True)
        save(args.token_file, message.token)


def main() -> None:
    """Subscribe, and when following, again whenever the node goes away."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("container", help="DATABASE.CONTAINER")
    parser.add_argument("--port", type=int, default=8082, help="a local node's")
    parser.add_argument("--token-file", type=Path, default=Path("subscriber.token"))
    parser.add_argument("--follow", action="store_true")
    args = parser.parse_args()

    options = [
        # A message holds whole transactions, which can pass the default of 4 MB.
        ("grpc.max_receive_message_length", -1),
        ("grpc.enable_http_proxy", 0),
    ]
    with grpc.insecure_channel(f"127.0.0.1:{args.port}", options) as channel:
        while True:
            try:
                return subscribe(args, channel)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE or not args.follow:
                    sys.exit(error.details())
                print("reconnecting:", error.details(), file=sys.stderr)
                time.sleep(1)


if __name__ == "__main__":
    main()
