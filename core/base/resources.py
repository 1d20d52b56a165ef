"""Where the files that ship with the product are."""

from pathlib import Path

RESOURCES = Path(__file__).resolve().parents[2] / "resources"
SAMPLES = RESOURCES / "samples"
DEFAULT_MODEL = RESOURCES / "default-model.npz"
FINDER_NETWORKS = RESOURCES / "finder"
