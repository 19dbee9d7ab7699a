"""Every Python process of a snippet loads this, and then cannot reach beyond this machine."""

import sys

LOOPBACK = (None, "", "localhost", "127.0.0.1", "::1")
OLLAMA_PORT = 11434  # a snippet must not depend on a model that the reader happens to serve


def refuse_the_network(event, arguments):
    address = {"socket.connect": arguments[1:2], "socket.getaddrinfo": [arguments]}.get(event)
    if address and isinstance(address[0], tuple):
        host, port = address[0][:2]
        host = host.decode() if isinstance(host, bytes) else host
        if host not in LOOPBACK or port == OLLAMA_PORT:
            raise OSError(f"examples and snippets run with no network, so not with {host}:{port}")


sys.addaudithook(refuse_the_network)
