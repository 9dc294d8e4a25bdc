"""A Jython behaviour: an entity's view goes out as XML, and orders come back.

usage: java -cp jython.jar:mcts-client.jar org.python.util.jython behaviour.py HOST:PORT FILE.xml
"""

import sys

from com.google.protobuf import ByteString
from java.io import FileInputStream
from mcts.client import Client
from mcts.v1 import AllocateFiresRequest, DecideRequest, Document, Options


def allocate_fires(client, view):
    """Who should fire at whom, at the present ranges. It is quick enough to ask after each kill."""
    return client.allocateFires(AllocateFiresRequest.newBuilder().setFile(view).build()).ordersXml


def decide(client, view):
    """Orders that allow for movement, ammunition and unseen enemies."""
    options = Options.newBuilder().setIterations(2000).setSeed(1).build()
    request = DecideRequest.newBuilder().setScenario(view).setOptions(options).build()
    return client.decide(request).ordersXml


if __name__ == "__main__":
    client = Client(sys.argv[1])
    view = Document.newBuilder().setData(ByteString.readFrom(FileInputStream(sys.argv[2]))).build()
    try:
        for behaviour in allocate_fires, decide:
            sys.stdout.write(behaviour(client, view).encode("utf-8"))
    finally:
        client.close()
