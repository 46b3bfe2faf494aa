"""Tests of the HTML and Markdown snippets that the command line prints for its output files."""

import re


def test_animate_prints_video_tag_for_mp4_and_markdown_link_for_pdf(run_cli):
    stdout = run_cli("animate", "--max-iter=1", "-o", "a b.mp4", "-o", "a.pdf").out
    assert re.search(
        r'^<video src="a%20b.mp4" controls.*aria-label="k-means on', stdout, re.MULTILINE
    )
    assert re.search(r"^\[k-means on .*\]\(a.pdf\)$", stdout, re.MULTILINE)
