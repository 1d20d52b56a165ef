"""Eyes and normalisation with no training, after Hou, Peng and Li. `locate` runs the steps, a module each."""
