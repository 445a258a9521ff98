from urllib.parse import urlsplit

import pytest
from helpers import start_command


class Server:
    """`play --web` in a process of its own."""

    def __init__(self, words):
        self.words, self.port = words, 0
        self.start()

    def start(self):
        self.process = start_command(
            "play", "--web", "--no-browser", "--port", self.port, *self.words
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:"), self.process.communicate()[1]
        self.port, self.path = urlsplit(self.address).port, urlsplit(self.address).path

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.process.stderr.close()


@pytest.fixture
def serve():
    servers = []

    def start(*words):
        servers.append(Server(words))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
