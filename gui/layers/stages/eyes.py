"""The layers of the symmetry method's steps 5 and 6: radial symmetry, the check of each pair, and coarse to fine."""

import numpy as np

from faceloupe.core.base.wording import number
from faceloupe.core.detection.symmetry.settings import ACCEPTED
from faceloupe.gui.layers.layer import Group, Layer, TracedFace
from faceloupe.gui.layers.painting.colours import CORAL, GREY, MAGMA, MINT, WHITE, ColourBar, LegendKey, step_colours
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe, point_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Note, Primitive, Shade
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.view_rect import ViewRect, squares

_TIMED_STEP = "radial symmetry and the check"
_CROSS = np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]])


def _draw_radial(traced: TracedFace, variant: str) -> Drawing | None:
    radial = traced.symmetry.radial if traced.symmetry else None
    if radial is None:
        return None
    peak = float(radial.strength.max())
    bar = ColourBar(text="Radial symmetry", table=MAGMA, high=peak or 1, power=0.6)
    settings = traced.trace.settings.symmetry
    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.6),
            Raster.heat_map(radial.strength, bar, radial.to_image, alphas=(0, 1), smooth=True),
            Lines(radial.regions, WHITE, width=1.2, closed=True, dashed=True),
            Dots(np.concatenate([peaks[1:] for peaks in radial.peaks]), GREY, radius=4, ring=True),
            Dots(np.array([peaks[0] for peaks in radial.peaks]), WHITE, radius=9, ring=True),
        ],
        view_rect=ViewRect.around(radial.regions, margin=0.06),
        legend=[
            bar,
            LegendKey("Search region", WHITE, "dashes"),
            LegendKey("Its highest peak", WHITE, "ring"),
            *([LegendKey("Lower peak", GREY, "ring")] if len(radial.peaks[0]) > 1 else []),
        ],
        probe=map_probe(radial.strength, radial.to_image, lambda value: f"radial {value:.3g}"),
        summary=f"σ {radial.sigma:.1f} px",
        metrics=[
            ("distance σ", f"{radial.sigma:.1f} px"),
            ("direction factor", number(settings.direction_factor, 1)),
            ("peak R", f"{peak:.3g}"),
        ],
        seconds=radial.seconds,
    )


def _draw_pairs(traced: TracedFace, variant: str) -> Drawing | None:
    symmetry = traced.symmetry
    if symmetry is None or symmetry.radial is None:
        return None
    radial = symmetry.radial
    refused = symmetry.prediction is None
    colour = CORAL if refused else MINT
    reading = f"{number(radial.score)} {'≥' if radial.score >= ACCEPTED else '<'} {ACCEPTED}"
    names = [f"in a pair that scored {number(score)}," for score in radial.scores.repeat(2)]
    eye_distance = float(np.linalg.norm(radial.eyes[1] - radial.eyes[0]))
    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.45),
            Lines(radial.pairs[1:], GREY, width=0.9, alpha=0.6),
            Dots(radial.pairs[1:].reshape(-1, 2), GREY, radius=2),
            Lines([radial.eyes], colour, width=2, dashed=refused),
            _crosses(radial.eyes) if refused else Dots(radial.eyes, MINT, radius=9, ring=True),
            Note(radial.eyes.mean(axis=0), f"Refused: {reading}" if refused else reading, colour),
        ],
        view_rect=ViewRect.around(radial.regions, margin=0.06),
        legend=[LegendKey("Best pair, refused" if refused else "Best pair", colour), LegendKey("Other pair", GREY)],
        probe=point_probe(radial.pairs.reshape(-1, 2), names, reach=eye_distance / 4),
        summary=f"refused, {number(radial.score)}" if refused else f"score {number(radial.score)}",
        metrics=[
            ("pairs checked", str(len(radial.pairs))),
            ("best score", number(radial.score)),
            ("threshold", number(ACCEPTED)),
        ],
        seconds=radial.seconds,
    )


def _crosses(eyes: np.ndarray) -> Lines:
    """The mark of a refused guess, which must not look like a pair of irises."""
    arm = 0.07 * np.linalg.norm(eyes[1] - eyes[0])
    return Lines([stroke for eye in eyes for stroke in eye + arm * _CROSS], CORAL, width=2)


def _draw_track(traced: TracedFace, variant: str) -> Drawing | None:
    track = traced.symmetry.track if traced.symmetry else None
    if track is None:
        return None
    primitives: list[Primitive] = [
        Shade(traced.picture.size, 0.4),
        Lines(track.eyes.swapaxes(0, 1), WHITE, width=1.3),
    ]
    legend = []
    eye_names = []
    colours = step_colours(len(track.eyes))
    for eyes, cell_size, colour in zip(track.eyes, track.pixel_sizes, colours, strict=True):
        name = f"{cell_size:.2g} px cells" if cell_size < 10 else f"{cell_size:.0f} px cells"
        primitives.append(Lines(squares(eyes, 3 * cell_size), colour, width=1.4, closed=True))
        primitives.append(Dots(eyes, colour, radius=2.6))
        legend.append(LegendKey(name, colour, "dot"))
        eye_names += [f"eye in {name}"] * len(eyes)
    moved = np.linalg.norm(track.eyes[-1] - track.eyes[0], axis=1).max()
    left, right = track.eyes[-1]
    eye_distance = float(np.linalg.norm(right - left))
    summary = f"moved {moved:.1f} px"
    if traced.symmetry and traced.symmetry.prediction is None:
        note = Note(track.eyes[-1].mean(axis=0), "Refused", CORAL)
        primitives = [Shade(traced.picture.size, 0.4), _crosses(track.eyes[-1]), note]
        legend = [LegendKey("Refused guess", CORAL)]
        eye_names = ["refused guess"] * len(eye_names)
        summary = "refused"
    return Drawing(
        primitives=primitives,
        view_rect=ViewRect.around(track.eyes, margin=0.32),
        legend=legend,
        probe=point_probe(track.eyes.reshape(-1, 2), eye_names, reach=eye_distance / 4),
        summary=summary,
        metrics=[
            ("levels", str(len(colours))),
            ("furthest move", f"{moved:.1f} px"),
            ("points apart", f"{eye_distance:.1f} px"),
        ],
        seconds=track.seconds,
    )


LAYERS = (
    Layer(
        name="radial",
        title="Radial symmetry",
        group=Group.SYMMETRY,
        description="Two gradients that point apart vote for the spot between them. "
        "A dark iris collects votes from all sides.",
        equation="R(p) = Σ Dσ(i, j) · P(i, j) · rᵢ · rⱼ",
        draw=_draw_radial,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="pairs",
        title="Face check",
        group=Group.SYMMETRY,
        description="Brows and nostrils peak too. Each pair of a left and a right peak is scored against a schematic "
        "face, and the best must reach a threshold. This check is ours, not the paper's.",
        equation="score = likeness + roundness − misfit",
        draw=_draw_pairs,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="track",
        title="Coarse to fine",
        group=Group.SYMMETRY,
        description="Each finer level looks only in a small neighbourhood of the answer before it. "
        "The squares are three cells wide.",
        equation="pⱼ₋₁ = argmax Rⱼ₋₁(p),  p near pⱼ",
        draw=_draw_track,
    ),
)
