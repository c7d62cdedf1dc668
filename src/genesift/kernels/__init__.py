"""Compiled forests and SVMs, for CPU and CUDA: arrays in, arrays out."""
