import shutil
import subprocess
import sys
from importlib import import_module

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from mcts_server import Options
from mcts_server.scenario import Order
from mcts_server.service.handlers import HANDLERS
from mcts_server.service.messages import SERVICE
from mcts_server.service.task_messages import decide_response
from mcts_server.v1 import work_pb2
from tests.service.harness import ROOT


def without_json_names(file):
    for message in file.message_type:
        for holder in (message, *message.nested_type):
            for field in holder.field:
                field.ClearField("json_name")
    return file


def test_the_generated_code_is_current(tmp_path):
    protos = sorted((ROOT / "protos/mcts_server/v1").glob("*.proto"))
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'protos'}"]
    subprocess.run([*protoc, f"--descriptor_set_out={tmp_path / 'set'}", *protos], check=True)
    generated = {path.stem for path in (ROOT / "mcts_server/v1").glob("*_pb2.py")}
    assert generated == {f"{proto.stem}_pb2" for proto in protos}
    for file in FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file:
        module = import_module(file.name.replace(".proto", "_pb2").replace("/", "."))
        ours = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        assert without_json_names(ours) == without_json_names(file), "run `make protos`"


@pytest.mark.skipif(not shutil.which("buf"), reason="buf is not installed")
def test_the_protos_pass_buf_lint():
    subprocess.run(["buf", "lint", ROOT / "protos"], check=True)


def test_every_rpc_has_a_handler_and_every_option_a_field():
    assert set(HANDLERS) == set(SERVICE.methods_by_name)
    assert set(work_pb2.Options.DESCRIPTOR.fields_by_name) == set(vars(Options()))


def test_a_reply_has_an_orders_range_and_end_only_if_the_order_does():
    orders = [Order("a", open_at=0, until=60, at=30, speed=2), Order("b")]
    timed, plain = decide_response({"orders": [order.json() for order in orders]}, None).orders
    assert (timed.HasField("open_at"), timed.open_at, timed.until) == (True, 0, 60)
    assert (timed.at, plain.HasField("at")) == (30, False)
    assert (timed.speed, plain.HasField("speed")) == (2, False)
    assert not plain.HasField("open_at") and not plain.HasField("until")
