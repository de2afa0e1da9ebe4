"""Donkeycar's default network, with its default training, in PyTorch. It prints its errors on other tubs, as JSON.

Its sizes and settings are those of `default_n_linear` and `cfg_complete.py` in autorope/donkeycar.
"""

import copy
import itertools
import json
import math
import os
import sys
import time
import zipfile

import numpy as np
import torch
from PIL import Image
from torch import nn

# Each convolution's channels, kernel and stride, and then the widths of the dense layers.
CONVOLUTIONS = [(24, 5, 2), (32, 5, 2), (64, 5, 2), (64, 3, 1), (64, 3, 1)]
DENSE = [64 * 8 * 13, 100, 50]
DROPOUT, BATCH, LEARNED_SHARE = 0.2, 128, 0.8
MOST_EPOCHS, PATIENCE, LEAST_GAIN = 100, 5, 0.0005


def read_tub(path: str) -> tuple[torch.Tensor, torch.Tensor]:
    """The pictures, and the steering and throttle."""
    with zipfile.ZipFile(path) as tub:
        files = {name.rpartition("/")[2]: name for name in tub.namelist()}
        lines = (line for name in files.values() if name.endswith(".catalog") for line in tub.read(name).splitlines())
        records = [json.loads(line) for line in lines]
        pictures = [np.asarray(Image.open(tub.open(files[record["cam/image_array"]]))) for record in records]
    controls = [[record["user/angle"], record["user/throttle"]] for record in records]
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2), torch.tensor(controls)


def network() -> nn.Module:
    inputs = [3] + [channels for channels, *_ in CONVOLUTIONS]
    layers = [nn.Conv2d(before, *shape) for before, shape in zip(inputs, CONVOLUTIONS, strict=False)]
    layers += [nn.Sequential(nn.Flatten(), nn.Linear(*widths)) for widths in itertools.pairwise(DENSE)]
    hidden = (nn.Sequential(layer, nn.ReLU(), nn.Dropout(DROPOUT)) for layer in layers)
    return nn.Sequential(*hidden, nn.Linear(DENSE[-1], 2)).to(memory_format=torch.channels_last)


def squared_errors(model: nn.Module, pictures: torch.Tensor, controls: torch.Tensor) -> torch.Tensor:
    with torch.no_grad():
        guesses = torch.cat([model.eval()(batch / 255) for batch in pictures.split(BATCH)])
    return (guesses - controls).square().mean(0)


def trained(pictures: torch.Tensor, controls: torch.Tensor) -> tuple[nn.Module, int]:
    """The best on held-out records, and how many epochs it ran for."""
    order, model = torch.randperm(len(pictures)), network()
    learned, held = order.tensor_split([int(LEARNED_SHARE * len(order))])
    optimiser, best, least, latest_gain = torch.optim.Adam(model.parameters()), model, math.inf, 0
    for epoch in range(1, MOST_EPOCHS + 1):
        for batch in learned[torch.randperm(len(learned))].split(BATCH):
            optimiser.zero_grad()
            (model.train()(pictures[batch] / 255) - controls[batch]).square().mean(0).sum().backward()
            optimiser.step()
        loss = float(squared_errors(model, pictures[held], controls[held]).sum())
        if loss < least - LEAST_GAIN:
            best, least, latest_gain = copy.deepcopy(model), loss, epoch
        elif epoch - latest_gain >= PATIENCE:
            break
    return best, epoch


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    began = time.perf_counter(), time.process_time()
    model, epochs = trained(*read_tub(sys.argv[1]))
    seconds = {"seconds": time.perf_counter() - began[0], "cpu_seconds": time.process_time() - began[1]}
    errors = [math.sqrt(squared_errors(model, *read_tub(tub))[0]) for tub in sys.argv[2:]]
    print(json.dumps(seconds | {"epochs": epochs, "errors": errors}))
