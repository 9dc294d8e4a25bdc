from mcts_server.v1 import allocate_pb2 as _allocate_pb2
from mcts_server.v1 import decide_pb2 as _decide_pb2
from mcts_server.v1 import search_pb2 as _search_pb2
from mcts_server.v1 import task_pb2 as _task_pb2
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor
