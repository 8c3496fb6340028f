"""The benchmarks, as they run beside MXNet."""
