"""The registry of layers, each of which draws one element of a chart."""

from functools import partial

from ...scene.types import LayerName
from . import means, points, regions, side_charts, tables, text_labels
from .base import LayerFactory

LAYERS: dict[LayerName, LayerFactory] = {
    LayerName.REGIONS: regions.RegionsLayer,
    LayerName.GRID: regions.create_grid_layer,
    LayerName.LEVELS: partial(regions.create_grid_layer, has_vertical_lines=False),
    LayerName.BACKGROUND_TINT: regions.create_background_tint_layer,
    LayerName.POINTS: points.create_points_layer,
    LayerName.COUNTS: text_labels.create_counts_layer,
    LayerName.RINGS: points.create_rings_layer,
    LayerName.TRAILS: means.TrajectoriesLayer,
    LayerName.STARTS: means.InitialMeansLayer,
    LayerName.MEANS: means.MeansLayer,
    LayerName.LINK: means.ConnectorLayer,
    LayerName.SPOKES: means.AssignmentLinesLayer,
    LayerName.NAMES: text_labels.TextLabelsLayer,
    LayerName.NUMBERS: text_labels.TextLabelsLayer,
    LayerName.COORDINATES: text_labels.TextLabelsLayer,
    LayerName.PHOTO: side_charts.PhotoLayer,
    LayerName.COST: side_charts.CurveLayer,
    LayerName.SILHOUETTES: side_charts.CurveLayer,
    LayerName.SILHOUETTE: side_charts.SilhouetteLayer,
    LayerName.IMAGES: side_charts.MeanImagesLayer,
    LayerName.PROFILES: tables.TableLayer,
    LayerName.CLASSES: tables.TableLayer,
    LayerName.SHAPES: tables.TableLayer,
}
