"""A small residual network, and the images as it takes them."""

import torch
from torch import nn
from torch.utils.data import TensorDataset

from fashion import load


def images(folder, split, count=None):
    """Return the first `count` images of a split, with their labels."""
    X, y = load(folder, split)
    pixels = torch.tensor(X[:count]).reshape(-1, 1, 28, 28) / 255
    return TensorDataset(pixels, torch.tensor(y[:count]))


def convolution(inputs, outputs, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs))


class Block(nn.Module):
    """Halves the image's side, then adds two convolutions to their own input."""

    def __init__(self, inputs, width):
        super().__init__()
        self.shrink = nn.Sequential(convolution(inputs, width, stride=2), nn.ReLU())
        self.branch = nn.Sequential(convolution(width, width), nn.ReLU(), convolution(width, width))

    def forward(self, X):
        X = self.shrink(X)
        return torch.relu(X + self.branch(X))


def network(width=16):
    blocks = Block(1, width), Block(width, 2 * width)
    return nn.Sequential(*blocks, nn.Flatten(), nn.Linear(2 * width * 7 * 7, 10))
