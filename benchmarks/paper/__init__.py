"""The paper's experiments, repeated: python -m benchmarks.paper"""
