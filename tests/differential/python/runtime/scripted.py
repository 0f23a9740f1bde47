"""The system under test of the generated suites. Importing it blocks every connection but loopback.

goesred does not see this directory, so everything in it is unread code.
"""

import os
import sys

GOOD_ANSWER = "You have 30 days."


def _reject_remote_connection(event, arguments):
    host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0] if event == "socket.connect" else None
    if host not in (None, "127.0.0.1"):
        raise OSError("the differential test allows only loopback connections")


sys.addaudithook(_reject_remote_connection)


def get_scenario():
    """Return the judge's verdict (`yes`, `no` or `mixed`), and whether the answer is good."""
    verdict, _, quality = os.environ["SCENARIO"].partition("-")
    return verdict, quality == "good"


def answer(question):
    return GOOD_ANSWER if get_scenario()[1] else "I have no idea."
