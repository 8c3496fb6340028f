"""The order of a review, and the commands that share its steps."""
