"""Train a small network on Fashion-MNIST and certify it on its own training images.

    python examples/coded_network.py [FOLDER]

The weights lie on a grid and most are zero, so the network has a short code. No image is held out,
and no prior is learned. See docs/coded-network.md.
"""

import argparse
import math

import torch
from fashion import DEBIAN_FOLDER, load
from torch import nn
from torch.nn import functional

import rademacher as rd

# Every constant in this file counts as tuned. This pays 33 nats for the choice among them.
TRIED = 2**48
STEPS = {
    "features.filters": None,
    "features.cosines": None,
    "hidden.weight": 0.3,
    "hidden.bias": 0.5,
    "output.weight": 0.25,
    "output.bias": 0.5,
}
CHANNELS, CELLS, FREQUENCIES, GAIN, UNITS = 13, 7, 30, 4.0, 16
EPOCHS, BATCH, RATE, PENALTY = 30, 500, 0.06, 11.0


class Features(nn.Module):
    """Edges, lines and brightness, pooled and cosine-transformed. Nothing here is learned."""

    def __init__(self):
        super().__init__()
        smooth = torch.tensor([1.0, 2.0, 1.0]) / 4
        slope = torch.outer(smooth, torch.tensor([-1.0, 0.0, 1.0]))
        line = torch.outer(smooth, torch.tensor([-1.0, 2.0, -1.0]))
        angles = [turn * math.pi / 4 for turn in range(8)]
        edges = [math.cos(angle) * slope + math.sin(angle) * slope.T for angle in angles]
        filters = [torch.outer(smooth, smooth), line, -line, line.T, -line.T, *edges]
        self.register_buffer("filters", torch.stack(filters)[:, None])

        index = torch.arange(CELLS)
        waves = torch.cos(math.pi * torch.outer(index, index + 0.5) / CELLS)
        waves = functional.normalize(waves)
        frequency = torch.hypot(index[:, None].float(), index.float()).flatten()
        cosines = GAIN * torch.kron(waves, waves) * (1 + frequency[:, None]).sqrt()
        self.register_buffer("cosines", cosines[frequency.argsort(stable=True)[:FREQUENCIES]])

    def forward(self, pixels):
        images = (pixels.reshape(-1, 1, 28, 28) / 255).sqrt()
        responses = functional.conv2d(images, self.filters, padding=1).relu()
        cells = functional.avg_pool2d(responses, 28 // CELLS).sqrt().flatten(2)
        # Low frequencies come first, so that neighbouring columns are about as sparse.
        return (cells @ self.cosines.T).transpose(1, 2).flatten(1)


class Network(nn.Module):
    """One hidden layer on top of the fixed features."""

    def __init__(self):
        super().__init__()
        self.features = Features()
        self.hidden = nn.Linear(CHANNELS * FREQUENCIES, UNITS)
        self.output = nn.Linear(UNITS, 10)

    def forward(self, pixels):
        return self.output(self.hidden(self.features(pixels)).relu())


class GridWeights:
    """A layer's weights in units of its step, which settle one by one on whole numbers."""

    def __init__(self, shape, spread):
        self.free = (spread * torch.randn(shape)).requires_grad_()
        self.whole = torch.zeros(shape)
        self.settled = torch.zeros(shape, dtype=torch.bool)

    def draw(self):
        """Add noise like that of rounding, which spares weights near zero."""
        noise = (torch.rand_like(self.free) - 0.5) * (2 * self.free.detach().abs()).clamp(max=1)
        return torch.where(self.settled, self.whole, self.free + noise)

    def cost(self):
        """A smooth stand-in for the length of the code."""
        return torch.log1p(4 * self.free.abs()).sum()

    def settle(self, share):
        """Round the weights nearest to a whole number: all of them at a share of 1."""
        free = self.free.detach()
        near = (free - free.round()).abs() <= share / 2
        self.whole = torch.where(self.settled, self.whole, free.round())
        self.settled |= near


def train(pixels, labels):
    """Minimize cross-entropy plus code length, and return a network on the grid of STEPS."""
    network = Network()
    features = torch.cat([network.features(part) for part in pixels.split(BATCH)])
    # Centring only helps the optimizer: the mean ends up inside the coded bias.
    mean = features.mean(dim=0)
    features -= mean
    first = GridWeights(network.hidden.weight.shape, 0.1)
    second = GridWeights(network.output.weight.shape, 1.0)
    biases = [torch.zeros(size, requires_grad=True) for size in (UNITS, 10)]
    optimizer = torch.optim.Adam([first.free, second.free, *biases], RATE, fused=True)

    for epoch in range(EPOCHS):
        optimizer.param_groups[0]["lr"] = RATE * (1 + math.cos(0.85 * math.pi * epoch / EPOCHS)) / 2
        for rows in torch.randperm(len(labels)).split(BATCH):
            inputs = features.index_select(0, rows)
            hidden = functional.linear(inputs, STEPS["hidden.weight"] * first.draw(), biases[0])
            weights = STEPS["output.weight"] * second.draw()
            scores = functional.linear(hidden.relu(), weights, biases[1])
            loss = functional.cross_entropy(scores, labels[rows])
            optimizer.zero_grad()
            (loss + PENALTY * (first.cost() + second.cost()) / len(labels)).backward()
            optimizer.step()
        if 2 * epoch >= EPOCHS:
            for layer in (first, second):
                layer.settle(2 * (epoch + 2) / EPOCHS - 1)

    weights = STEPS["hidden.weight"] * first.whole
    learned = {
        "hidden.weight": weights,
        "hidden.bias": biases[0] - weights @ mean,
        "output.weight": STEPS["output.weight"] * second.whole,
        "output.bias": biases[1],
    }
    for name, values in learned.items():
        network.get_parameter(name).data = (values.detach() / STEPS[name]).round() * STEPS[name]
    return network.eval().requires_grad_(False)


def tensors(folder, split):
    """Return one split's pixels and labels."""
    pixels, labels = load(folder, split)
    return torch.tensor(pixels, dtype=torch.float32), torch.tensor(labels)


def main():
    """Train, certify, and only then look at the test images."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", default=DEBIAN_FOLDER, help="holds the four .gz files")
    folder = parser.parse_args().folder
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)

    X, y = tensors(folder, "train")
    network = train(X, y)
    print(rd.certify_model(network, X, y, data="training", weight_steps=STEPS, tried=TRIED))
    X, y = tensors(folder, "t10k")
    print(f"Test error: {(network(X).argmax(dim=1) != y).float().mean():.4f}")


if __name__ == "__main__":
    main()
