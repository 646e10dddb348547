import re
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

OWN = ["127.0.0.1:8740", "LocalHost", "[::1]:80"]
FOREIGN = ["other.example", "localhost.other.example", "127.0.0.1.other.example", "farm.example.org.example", "*", ""]
ON_THE_NETWORK = ["192.0.2.7:8740", "[2001:db8::7]", socket.gethostname()]


@pytest.mark.parametrize(
    ("options", "served", "refused"),
    [
        (["--listen", "127.0.0.1:0"], [], ["farm.example.org", "192.0.2.7"]),
        (["--listen", "127.0.0.1:0", "--allow-host", "Farm.example.org"], ["farm.example.org"], []),
        (["--listen", "0.0.0.0:0"], ON_THE_NETWORK, ["farm.example.org"]),
    ],
)
def test_the_pages_answer_only_to_their_own_names(farm, options, served, refused):
    farm.report()
    command = [sys.executable, "-m", "qapla_cli", "web", "--db", farm.path, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
            for host in OWN + served + FOREIGN + refused:
                with closing(HTTPConnection("127.0.0.1", port)) as connection:
                    connection.request("GET", "/", headers={"Host": host})
                    reply = connection.getresponse()
                    expected = (200, True) if host in OWN + served else (400, False)
                    assert (reply.status, b"pump-1" in reply.read()) == expected, host
        finally:
            server.kill()
