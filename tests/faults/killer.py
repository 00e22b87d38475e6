"""Kills writers of one campaign at random moments, and checks the file after each kill.

Run as `killer.py CAMPAIGN KILLS`. It is a program of its own so that its writers can be forked
from a server that has imported everything already; Windows starts each afresh, which is slower.
"""

import json
import multiprocessing
import random
import sqlite3
import sys
import time
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import matscout

IMPORTS = ["matscout.mapping.campaign", "matscout.discovery.campaign"]


def results_of(writer, step):
    """Every other step is a batch of three, as an imported file would be."""
    return [f"{writer}/{step}/{part}" for part in range(3 if step % 2 else 1)]


def write(path, writer, acknowledge):
    campaign = matscout.open(path)
    for step in count():
        with campaign.batch():
            for key, note in enumerate(results_of(writer, step), 1):
                campaign.tell(key, writer + step / 1000, note=note)
        acknowledge.send(step)


def kill_one(context, path, writer, chance):
    """Returns the number of steps that the writer had acknowledged."""
    receive, acknowledge = context.Pipe(duplex=False)
    process = context.Process(target=write, args=(path, writer, acknowledge), daemon=True)
    process.start()
    acknowledge.close()
    steps = [receive.recv()]
    start = time.perf_counter()
    steps.append(receive.recv())
    # In units of this disk's time for one write, so that kills fall in every phase of one.
    time.sleep(chance.uniform(0, 2) * (time.perf_counter() - start))
    process.kill()
    process.join()
    with receive, suppress(EOFError, OSError):
        while True:
            steps.append(receive.recv())
    return len(steps)


def kill_many(path, kills):
    forks = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if forks else "spawn")
    if forks:
        context.set_forkserver_preload(IMPORTS)
    chance, acknowledged, mid_write = random.Random(0), [], 0
    for writer in range(kills):
        acknowledged.append(kill_one(context, path, writer, chance))
        mid_write += Path(f"{path}-journal").exists()
        # Half of the crashes are first met by a reader, and the others by the next writer.
        if writer % 2:
            matscout.open(path)
    with closing(sqlite3.connect(path)) as database:
        integrity = database.execute("PRAGMA integrity_check").fetchone()[0]
    return {"acknowledged": acknowledged, "mid_write": mid_write, "integrity": integrity}


if __name__ == "__main__":
    print(json.dumps(kill_many(sys.argv[1], int(sys.argv[2]))))
