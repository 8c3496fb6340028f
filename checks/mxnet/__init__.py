"""What is known of MXNet and its releases without reading a commit."""
