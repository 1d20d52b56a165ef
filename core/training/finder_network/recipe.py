"""The whole recipe, from data sets to the two ONNX files. A stopped run goes on where it stopped."""

import logging
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch

from faceloupe.core.detection.network_finder.proposals import Proposer
from faceloupe.core.training.finder_network import sources
from faceloupe.core.training.finder_network.crops import CropMaker
from faceloupe.core.training.finder_network.export import export_proposals, export_verifier
from faceloupe.core.training.finder_network.mining import mine
from faceloupe.core.training.finder_network.mosaics import MosaicMaker
from faceloupe.core.training.finder_network.networks import ProposalNetwork, VerifierNetwork
from faceloupe.core.training.finder_network.optimisation import Schedule, load_average
from faceloupe.core.training.finder_network.photos import Photo, read_photos, write_photos
from faceloupe.core.training.finder_network.proposal_training import train_proposals
from faceloupe.core.training.finder_network.verifier_training import train_verifier

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The data and settings of a run. The defaults made the shipped weights."""

    wider: Path  # a CSV table of boxes, with five points where known
    cuhk: Path  # a CSV table of five points
    ibug: Path  # a folder of photos with .pts files
    fairface: Path
    backgrounds: Path
    output: Path  # gets the decoded photos, the checkpoints and the ONNX files
    proposal_steps: int = 66000
    verifier_steps: int = 40000
    seed: int = 0
    threads: int = 1
    compiled: bool = False


def train_finder(recipe: Recipe) -> None:
    """Write proposals.onnx and verifier.onnx into the recipe's output folder."""
    cv2.setNumThreads(1)
    torch.set_num_threads(recipe.threads)
    torch.set_flush_denormal(True)
    photos = _photos(recipe)
    _make_proposals(recipe, photos)
    _make_verifier(recipe, photos)


def _photos(recipe: Recipe) -> list[Photo]:
    folder = recipe.output / "photos"
    if not (folder / "index.npz").exists():
        labelled = [
            *sources.read_table(recipe.wider, sources.Source.WIDER),
            *sources.read_table(recipe.cuhk, sources.Source.CUHK),
            *sources.read_ibug(recipe.ibug),
            *sources.read_fairface(recipe.fairface),
            *sources.read_backgrounds(recipe.backgrounds),
        ]
        _LOG.info("Decoding %d photos", len(labelled))
        write_photos(labelled, folder)
    return read_photos(folder)


def _make_proposals(recipe: Recipe, photos: list[Photo]) -> None:
    _LOG.info("Training the proposal network")
    checkpoint = recipe.output / "proposals.pt"
    schedule = Schedule(steps=recipe.proposal_steps, seed=recipe.seed)
    train_proposals(photos, schedule, checkpoint, compiled=recipe.compiled)
    network = ProposalNetwork()
    load_average(network, checkpoint)
    mosaics = MosaicMaker(photos).batch(48, Random(recipe.seed))
    export_proposals(network, mosaics.images, recipe.output / "proposals.onnx")


def _make_verifier(recipe: Recipe, photos: list[Photo]) -> None:
    mined = recipe.output / "mined.npy"
    if not mined.exists():
        _LOG.info("Mining hard examples")
        proposer = Proposer((recipe.output / "proposals.onnx").read_bytes())
        np.save(mined, mine(photos, proposer, recipe.seed))
    _LOG.info("Training the verifier")
    checkpoint = recipe.output / "verifier.pt"
    maker = CropMaker(photos, np.load(mined))
    schedule = Schedule(steps=recipe.verifier_steps, seed=recipe.seed, weight_decay=0.1)
    train_verifier(maker, schedule, checkpoint, compiled=recipe.compiled)
    network = VerifierNetwork()
    load_average(network, checkpoint)
    export_verifier(network, maker.batch(1024, Random(recipe.seed)).images, recipe.output / "verifier.onnx")
