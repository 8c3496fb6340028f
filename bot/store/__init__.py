"""Run history and approvals."""
