"""The database: runs, approvals, runners and logs."""
