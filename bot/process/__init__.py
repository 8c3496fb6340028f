"""What a server and a runner both need: signals, the log, timers, pruning and mirrors."""
