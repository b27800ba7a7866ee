"""suggest_http.py USER FRIEND: adds a friendship, then prints whom USER might know."""
import json
import os
import ssl
import sys
from datetime import datetime, timezone
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

DEADLINE_SECONDS = 10
URL = os.environ.get("MUTUALS_URL", "http://127.0.0.1:8080")
TLS = ssl.create_default_context(cafile=os.environ.get("MUTUALS_TLS_CA"))


def call(method: str, **fields: object) -> Any:
    request = Request(f"{URL}/mutuals.v1.MutualsService/{method}", json.dumps(fields).encode(), {
        "Content-Type": "application/json",
        "Authorization": "Bearer " + os.environ.get("MUTUALS_TOKEN", ""),
        "Connect-Timeout-Ms": str(DEADLINE_SECONDS * 1000)})
    try:
        with urlopen(request, timeout=DEADLINE_SECONDS, context=TLS) as reply:
            return json.load(reply)
    except HTTPError as error:
        sys.exit("{code}: {message}".format_map(json.load(error)))


def main(user: str, friend: str) -> None:
    now = datetime.now(timezone.utc).isoformat()
    added = call("AddEdges", edges=[{"source": user, "target": friend, "time": now}])
    page = call("SuggestFriends", node=user, max_named_mutuals=3, min_revision=added["revision"])
    # A reply leaves out whatever is empty, zero or false.
    for suggestion in page.get("suggestions", []):
        print(suggestion["node"], "knows", ", ".join(suggestion.get("mutuals", [])))


if __name__ == "__main__":
    main(*sys.argv[1:])
