"""`python -m debiasproxy.probe [PORT]` exits with 0 if the proxy on this machine is alive.

It is for container health checks, which must run inside the container to reach loopback.
"""

import http.client
import os
import sys


def main() -> int:
    choices = [*sys.argv[1:], os.environ.get("DEBIASPROXY_PORT", ""), "8787"]
    port = int(next(filter(str.isdecimal, choices)))
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=3)
    try:
        connection.request("GET", "/healthz")
        return 0 if connection.getresponse().status == 200 else 1
    except (OSError, http.client.HTTPException) as error:
        print(f"no answer on port {port}: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
