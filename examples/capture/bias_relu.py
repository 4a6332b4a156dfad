"""Builds a PyTorch extension that knows nothing of warptune, and runs it after a matrix product."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load_inline

BINDING = """
#include <ATen/ops/empty_like.h>
#include <torch/library.h>

void launch_bias_relu(float* out, const float* in, const float* bias, int rows, int cols);

TORCH_LIBRARY(example, library) {
  library.def("bias_relu", [](const at::Tensor& in, const at::Tensor& bias) {
    at::Tensor out = at::empty_like(in);
    launch_bias_relu(out.data_ptr<float>(), in.data_ptr<float>(), bias.data_ptr<float>(),
                     in.size(0), in.size(1));
    return out;
  });
}
"""

kernel = Path(__file__).with_suffix(".cu").read_text()
load_inline("bias_relu", BINDING, kernel, is_python_module=False, no_implicit_headers=True)
inputs, weights = torch.randn(6000, 512, device="cuda"), torch.randn(512, 3000, device="cuda")
bias = torch.randn(3000, device="cuda")
for _ in range(10):
    outputs = torch.ops.example.bias_relu(inputs @ weights, bias)
print(f"the mean is {outputs.mean().item():.3f}")
