"""A sample repository and a loopback stand-in for GitHub, for the demo and the tests."""
