"""Scripts that run inside MXNet's interpreter. The bot never imports them."""
