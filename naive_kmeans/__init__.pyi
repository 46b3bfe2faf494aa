from .animate import Animation as Animation
from .animate import animate as animate
from .clustering.diagnostics.history import from_history as from_history
from .clustering.elbow import elbow as elbow
from .clustering.external import from_estimator as from_estimator
from .clustering.external import from_labels as from_labels
from .clustering.kmeans import kmeans as kmeans
from .clustering.merge import merge as merge
from .clustering.run import Elbow as Elbow
from .clustering.run import Run as Run
from .clustering.run import Step as Step
from .data.load import load as load
from .draw import draw as draw
from .explore import Explorer as Explorer
from .explore import explore as explore
from .julia.port import julia_kmeans as julia_kmeans

__version__: str
