"""enable() in a process: on and off, its rule and report, threads, forks and PyTorch's tools."""

import os
import subprocess
import sys

import pytest
import tilepool.torch as tp
import torch
from test_torch_enable import TAKE_ALL, generic_kernels_only, in_mode  # noqa: F401
from torch import nn
from torch.nn import functional
from torch.testing import assert_close


def is_on():
    dump = torch._C._dispatch_dump("aten::avg_pool2d")
    return "CPU (inactive)" in dump


def test_on_and_off():
    with tp.enabled():
        with tp.enabled():
            tp.enable()
        assert is_on()
    assert not is_on()
    with pytest.raises(KeyError), tp.enabled():
        raise KeyError
    assert not is_on()
    tp.disable()


def test_an_empty_report_says_whether_it_is_on():
    with in_mode(TAKE_ALL):
        functional.adaptive_avg_pool2d(torch.ones(1, 2, 4, 4), 1)
        assert tp.report().startswith("enable() is on and has seen no pooling")
    assert tp.report().startswith("enable() is off")


def test_every_report_says_that_compiled_code_is_not_seen():
    with in_mode(TAKE_ALL):
        empty = tp.report()
        functional.max_pool2d(torch.ones(1, 2, 4, 4), 2)
        table = tp.report()
    assert "max_pool2d" in table
    for report in (empty, table):
        assert "sees almost nothing under torch.compile" in report.splitlines()[-1]


def test_c_kernels_serve_from_pytorch_2_13_on():
    with tp.enabled():
        dump = torch._C._dispatch_dump("aten::avg_pool2d")
    for key in ("CPU", "CUDA") if torch.backends.cuda.is_built() else ("CPU",):
        assert (f"\n{key}: registered at tilepool:0" in dump) == (torch.__version__ >= "2.13")


SCRIPT = """
import os, signal, sys, threading, torch, beside
from torch.nn.functional import avg_pool2d

print(__name__, *sys.argv[1:])
os.chdir("/")
assert os.path.exists(__file__)
torch.set_num_threads(2)
x = torch.randn(2, 16, 256, 256, dtype=torch.float64)
pool = lambda: avg_pool2d(x, 3, 1, 1)
results = []
threads = [threading.Thread(target=lambda: results.append(pool())) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
first = pool()
assert len(results) == 3 and all(y.equal(first) for y in results)

if (child := os.fork()) == 0:
    signal.alarm(60)
    torch.set_num_threads(1)  # as a DataLoader's worker does
    os._exit(not pool().equal(first))
assert os.waitpid(child, 0)[1] == 0

avg_pool2d(x[:1, :1], 5)
avg_pool2d(x.to(memory_format=torch.channels_last), 2)
avg_pool2d(x[:, :, ::2], 2)
assert "torch._dynamo" not in sys.modules
sys.exit(7)
"""


def test_a_script_with_threads_and_a_fork(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "beside.py").touch()
    command = [sys.executable, "-m", "tilepool.torch", "--report", "script.py"]
    environment = {k: v for k, v in os.environ.items() if k != "TILEPOOL_NO_COMPILE"}
    command += ["--report", "--", "a b"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "__main__ --report -- a b\n"), done.stderr
    assert [" ".join(line.split()) for line in done.stderr.splitlines()[:-1]] == [
        "problem calls run by why",
        "avg_pool2d f64 1x1x256x256 window 5x5 1 PyTorch too small to compile a kernel for",
        "avg_pool2d f64 2x16x128x256 strided window 2x2 1 PyTorch unusual strides",
        "avg_pool2d f64 2x16x256x256 channels last window 2x2 1 PyTorch "
        "PyTorch is as quick in channels last",
        "avg_pool2d f64 2x16x256x256 window 3x3 stride 1x1 pad 1x1 4 tilepool a specialised kernel",
    ]


def test_more_problems_than_the_report_holds():
    rows = [torch.arange(float(n)).view(1, 1, 1, n) for n in range(1, 4300)]
    with in_mode(TAKE_ALL):
        assert all(functional.max_pool2d(x, 1).equal(x) for x in rows)
        assert tp.report().splitlines()[-2].endswith("the list is full")


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.pool = nn.MaxPool2d(3, 2, 1)

    def forward(self, x):
        return functional.avg_pool2d(self.pool(x), 2)


def exported(model, x):
    return torch.export.export(model, (x,)).run_decompositions()


TOOLS = {
    "script": lambda model, x: torch.jit.script(model),
    "trace": lambda model, x: torch.jit.trace(model, x),
    "fx": lambda model, x: torch.fx.symbolic_trace(model),
    "export": lambda model, x: exported(model, x).module(),
    "compile": lambda model, x: torch.compile(model, backend="aot_eager", fullgraph=True),
}


@pytest.mark.parametrize("name", TOOLS)
@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_pytorchs_tools_run_tilepools_kernels(name):
    if name in ("script", "trace") and not hasattr(torch.jit, name):
        pytest.skip("this PyTorch has no TorchScript")
    x = torch.randn(2, 3, 8, 8)
    with in_mode(TAKE_ALL):
        program = TOOLS[name](Model(), x)
    with in_mode(TAKE_ALL) as seen:
        actual = program(x)
    assert_close(actual, Model()(x))
    assert {by_tilepool for by_tilepool, _ in seen} == {True} and seen.total() == 2


def test_an_exported_program_is_the_same():
    x = torch.randn(2, 3, 8, 8)
    with tp.enabled():
        actual = exported(Model(), x).graph_module.code
    assert actual == exported(Model(), x).graph_module.code


@pytest.mark.parametrize("dynamo", [False, True], ids=["traced", "exported"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_onnx_gets_its_own_pooling_nodes(dynamo, tmp_path):
    def exported_to_onnx(model):
        path = tmp_path / "model.onnx"
        torch.onnx.export(model.eval(), (x,), path, input_names=["x"], dynamo=dynamo)
        return onnx.load(path)

    onnx = pytest.importorskip("onnx")
    from onnx.reference import ReferenceEvaluator

    if dynamo:
        pytest.importorskip("onnxscript")
    x = torch.randn(2, 3, 8, 8)
    with in_mode(TAKE_ALL):
        actual = exported_to_onnx(Model())
    assert [node.op_type for node in actual.graph.node] == ["MaxPool", "AveragePool"]
    (y,) = ReferenceEvaluator(actual).run(None, {"x": x.numpy()})
    assert_close(torch.from_numpy(y), Model()(x))
    restored = exported_to_onnx(tp.restore(tp.replace(Model())))
    assert [n.attribute for n in actual.graph.node] == [n.attribute for n in restored.graph.node]


def test_a_distributed_tensor(tmp_path, monkeypatch):
    from torch.distributed.tensor import DeviceMesh, Shard, distribute_tensor

    def outcome():
        try:
            return Model()(distribute_tensor(x, mesh, [Shard(0)])).full_tensor()
        except NotImplementedError:
            pytest.skip("this PyTorch cannot pool a DTensor")

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/store", world_size=1, rank=0)
    try:
        x, mesh = torch.randn(2, 3, 8, 8), DeviceMesh("cpu", [0])
        expected = outcome()
        with in_mode(TAKE_ALL) as seen:
            assert_close(outcome(), expected)
        assert {by_tilepool for by_tilepool, _ in seen} == {True}
    finally:
        torch.distributed.destroy_process_group()


def test_restore_undoes_replace():
    model = nn.Sequential(Model(), nn.LPPool2d(2, 2), tp.AvgPool2d(1))
    assert tp.restore(tp.replace(model)) is model
    assert [type(m) for m in (model[0].pool, *model[1:])] == [
        nn.MaxPool2d,
        nn.LPPool2d,
        nn.AvgPool2d,
    ]
    assert torch.fx.symbolic_trace(model)(torch.ones(1, 1, 8, 8)).item() == 2
