"""Walks a program in the order in which it runs, and records what it does with stores.

`program` is the way in, and `events` is what comes out. `statements`, `expressions`, `calls` and
`standard_library` know Python; `mxnet_api` and the modules that it names know MXNet.
"""
