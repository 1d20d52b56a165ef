"""The layers, by name, in the order in which `auto` runs their stages. Each module has those of one part."""

from faceloupe.gui.layers.stages import cascades, eyes, finder, gradients, result, symmetry

LAYERS = {
    layer.name: layer
    for layer in (
        *finder.LAYERS,
        *cascades.LAYERS,
        *result.LAYERS,
        *gradients.LAYERS,
        *symmetry.LAYERS,
        *eyes.LAYERS,
        result.ALIGNED,
    )
}
