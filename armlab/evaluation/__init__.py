"""How good a model is: against labels, and against another model, whole and layer by layer."""
