"""Tests of the delta encoding of consecutive frames."""

import numpy as np
import pytest

from naive_kmeans.export.palette import BLOCK_ROW_COUNT, TRANSPARENT_INDEX, Palette, compute_patch

WHITE_FRAME = np.full((6, 9, 4), 255, np.uint8)
PALETTE = Palette(np.array([(0, 0, 0), (1, 1, 1)]), [WHITE_FRAME], use_all_entries=False)


@pytest.mark.parametrize("positions", [[(0, 0)], [(5, 8)], [(1, 7), (4, 2)], [(0, 8), (5, 0)]])
def test_compute_patch_crops_to_changed_pixels(positions):
    rows, columns = np.transpose(positions)
    pixels = WHITE_FRAME.copy()
    pixels[rows, columns, :3] = 0
    patch = compute_patch(WHITE_FRAME, pixels, PALETTE)
    assert (patch.x, patch.y) == (columns.min(), rows.min())
    expected_indices = np.full((np.ptp(rows) + 1, np.ptp(columns) + 1), TRANSPARENT_INDEX)
    expected_indices[rows - patch.y, columns - patch.x] = 0
    np.testing.assert_array_equal(patch.indices, expected_indices)


def test_compute_patch_of_unchanged_frame_is_one_transparent_pixel():
    patch = compute_patch(WHITE_FRAME, WHITE_FRAME.copy(), PALETTE)
    assert (patch.x, patch.y, patch.indices.tolist()) == (0, 0, [[TRANSPARENT_INDEX]])


def test_compute_patch_spans_multiple_blocks():
    previous_pixels = np.full((3 * BLOCK_ROW_COUNT, 2, 4), 255, np.uint8)
    pixels = previous_pixels.copy()
    changed_rows = [0, 2 * BLOCK_ROW_COUNT]  # No pixel of the second block changes.
    pixels[changed_rows, 1, :3] = 0
    patch = compute_patch(previous_pixels, pixels, PALETTE)
    assert np.flatnonzero(patch.indices != TRANSPARENT_INDEX).tolist() == changed_rows
