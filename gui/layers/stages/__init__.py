"""The layers, by name, in the order in which their stages run. Each module has those of one part of the pipeline."""

from faceloupe.gui.layers.stages import cascades, finder, gradients, result, symmetry

LAYERS = {
    layer.name: layer
    for layer in (*gradients.LAYERS, *symmetry.LAYERS, *finder.LAYERS, *cascades.LAYERS, *result.LAYERS)
}
