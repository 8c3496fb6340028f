"""Makes one attempt at a cell, in the sandbox."""
