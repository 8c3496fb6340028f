"""Scripts that run inside MXNet's interpreter. The bot never imports them.

They are written for Python 3.7 and numpy 1.14, which the oldest line of MXNet needs.
"""
