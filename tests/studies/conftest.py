import re
import subprocess
import sys
import time

import pytest

# Without these, Dask listens on every interface and looks for its route to the internet.
LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


class Cluster:
    """A real scheduler and workers, each a process in an empty folder of its own."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler, log = self._start("scheduler", "--port", "0")
        self.address = self._await(self.scheduler, log, r"Scheduler at:\s+(\S+)\s")[1]

    def add_workers(self, count):
        options = (self.address, "--no-nanny", "--nthreads", "1", "--local-directory", ".")
        started = [self._start("worker", *options) for _ in range(count)]
        for process, log in started:
            self._await(process, log, "Registered to")
        return [process for process, _ in started]

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, *arguments):
        folder = self.folder / str(len(self.processes))
        folder.mkdir()
        with (folder / "log").open("wb") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            self.processes.append(subprocess.Popen(command, cwd=folder, stderr=log))
        return self.processes[-1], folder / "log"

    @staticmethod
    def _await(process, log, pattern):
        deadline = time.monotonic() + 120
        while not (found := re.search(pattern, text := log.read_text("utf-8", "replace"))):
            assert process.poll() is None and time.monotonic() < deadline, text
            time.sleep(0.05)
        return found


@pytest.fixture
def cluster(tmp_path_factory):
    pytest.importorskip("distributed")
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    started.close()
