"""Tests for the progress bar."""

import os
import subprocess
import sys

from tests.helpers.processes import linux_only


@linux_only
def test_track_progress_shows_bar_for_slow_loop_on_terminal():
    import pty
    import termios

    master_fd, slave_fd = pty.openpty()
    termios.tcsetwinsize(slave_fd, (24, 80))
    script = (
        "import time\n"
        "from naive_kmeans.progress import track_progress\n"
        "for _ in track_progress(range(4), 'items'): time.sleep(0.4)"
    )
    subprocess.run([sys.executable, "-c", script], stderr=slave_fd, check=True)
    os.set_blocking(master_fd, False)
    assert b"items" in os.read(master_fd, 10_000)
