"""With this folder on PYTHONPATH, every Python process refuses to reach beyond loopback, and notes that it tried."""

import os
import sys

LOOPBACK = {"127.0.0.1", "::1", "localhost", "", None}


def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in LOOPBACK:
        with open(os.environ["ATTEMPTS"], "a") as file:  # noqa: PTH123
            print(event, host, sys.argv, file=file)
        raise OSError(f"{host} is beyond loopback")


sys.addaudithook(refuse)
