"""Durable jobs, on DBOS.

A delivery goes from the inbox to a job of its own. All other work follows from the run history:
a dispatcher enqueues what each run needs next, under an id that makes doing so twice harmless.

The bot's tables are the truth. DBOS holds the queues, and these parts stay the bot's own:

- The inbox. DBOS commits each job alone, which would answer a burst at under half the rate.
- Heartbeats. Without its hosted service, DBOS cannot tell that a runner has died.
- An assignment's `attempt`. Cancelling a job does not stop its step, and a late result is void.
- Turns and claims of cells. A job for each cell would prepare the change anew each time.
- Retries of publishing. Each must send the newest state, and hold no slot while it waits.
- Retries of a fetch or a save. Repeating the whole step would run the cells again.
"""
