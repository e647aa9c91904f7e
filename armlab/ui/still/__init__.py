"""Still pictures of views, which a saved or exported notebook shows where there is no kernel."""

from armlab.ui.still.panels import Cell, Grid, Panel, Picture, Still, Table

__all__ = ["Cell", "Grid", "Panel", "Picture", "Still", "Table"]
