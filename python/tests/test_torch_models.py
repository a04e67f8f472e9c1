"""Whole models: replace, training, several processes, and forked workers."""

import copy
import os

import pytest
import tilepool
import tilepool.torch as tp
import torch
from tilepool import _native
from torch import distributed, nn
from torch.testing import assert_close


@pytest.mark.parametrize("name", [name for name in tp.__all__ if name[:-2].endswith("Pool")])
def test_each_module_is_replaced_and_gives_the_same_answer(name):
    settings = {"Max": (3, 2, 1, 1, True, True), "Avg": (3, 2, 1, True, False), "LPP": (2, 2)}
    module = getattr(nn, name)(*settings.get(name[:3], (3,)))
    x = torch.randn(2, 3, *(5, 6, 7)[-int(name[-2]) :])
    expected = module(x)
    assert type(tp.replace(module)) is getattr(tp, name)
    with torch.profiler.profile() as profile:
        assert_close(module(x), expected)
    assert "tilepool::pool" in {event.name for event in profile.events()}


@pytest.mark.usefixtures("generic_kernels")
def test_replace_keeps_hooks_and_warns_of_subclasses(recwarn):
    class Doubled(nn.MaxPool2d):
        def forward(self, x):
            return 2 * super().forward(x)

    model = nn.Sequential(nn.Sequential(nn.MaxPool2d(2)), Doubled(2))
    model[0][0].register_forward_hook(lambda module, inputs, y: y + 1)
    with pytest.warns(UserWarning, match="left 1 alone: Doubled"):
        assert tp.replace(model) is model
    assert (type(model[0][0]), type(model[1])) == (tp.MaxPool2d, Doubled)
    assert model(torch.ones(1, 1, 4, 4)).item() == 4
    tp.replace(model[0])
    assert not recwarn


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_pretrained_resnet18_keeps_its_logits(memory_format):
    import timm

    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    model.to(memory_format=memory_format)
    x = torch.randn(2, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    x = x.contiguous(memory_format=memory_format)
    with torch.inference_mode():
        expected, actual = model(x), tp.replace(model)(x)
    assert (type(model.maxpool), type(model.global_pool.pool)) == (
        tp.MaxPool2d,
        tp.AdaptiveAvgPool2d,
    )
    assert_close(actual, expected, rtol=1e-5, atol=0)


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.convolutions = nn.ModuleList(nn.Conv3d(c, 4, 3, padding=1) for c in (1, 4, 4, 8, 8))
        self.down = nn.ModuleList([nn.MaxPool3d(3, 2, 1), nn.AvgPool3d(3, 2, 1)])
        self.gate = nn.AdaptiveAvgPool3d(1)

    def forward(self, x):
        convolutions, skips = iter(self.convolutions), []
        for pool in self.down:
            skips.append(next(convolutions)(x).relu())
            x = pool(skips[-1])
        x = next(convolutions)(x) * self.gate(x).sigmoid()
        for convolution in convolutions:
            x = convolution(
                torch.cat([nn.functional.interpolate(x, scale_factor=2), skips.pop()], 1)
            )
        return x


def volume(seed):
    return torch.randn(2, 1, 8, 12, 12, generator=torch.Generator().manual_seed(seed))


def test_a_3d_unet_trains_to_the_same_bits_under_autocast():
    def train():
        model, x, losses = tp.replace(UNet()), volume(0), []
        optimizer = torch.optim.Adam(model.parameters(), 0.01)
        for _ in range(8):
            with torch.autocast("cpu", torch.bfloat16):
                loss = (model(x) - x).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        assert losses[-1] < losses[0]
        return model.state_dict()

    assert_close(train(), train(), rtol=0, atol=0)


def distributed_step(rank, store):
    # No fixture reaches this process.
    _native.decide_for_function = lambda *_: _native.OPERATOR
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    distributed.init_process_group("gloo", f"file://{store}", world_size=2, rank=rank)
    pytorch = UNet()
    ours = nn.parallel.DistributedDataParallel(tp.replace(copy.deepcopy(pytorch)))
    ours(volume(rank)).square().mean().backward()
    pytorch(torch.cat([volume(0), volume(1)])).square().mean().backward()
    assert_close([p.grad for p in ours.parameters()], [p.grad for p in pytorch.parameters()])
    distributed.destroy_process_group()


@pytest.mark.usefixtures("generic_kernels")
def test_distributed_data_parallel_gives_pytorchs_gradients(tmp_path):
    torch.multiprocessing.spawn(distributed_step, (tmp_path / "store",), nprocs=2)


class PooledImages:
    """Large enough for threads; and the windows differ, so that workers also make new plans."""

    def __len__(self):
        return 4

    def __getitem__(self, number):
        x = torch.full((4, 8, 128, 128), float(number))
        return tilepool.pool(x, op="sum", window=2 + number % 2).mean()


def test_forked_data_loader_workers():
    assert PooledImages()[2] == 8  # starts the parent's threads
    loader = torch.utils.data.DataLoader(
        PooledImages(), num_workers=2, multiprocessing_context="fork", timeout=120
    )
    assert [batch.item() for batch in loader] == [0, 9, 8, 27]
