"""The one selection that joins the views."""

import traitlets


class Selection(traitlets.HasTraits):
    """The name of the chosen tensor, or None. Views that share one light up together."""

    tensor = traitlets.Unicode(None, allow_none=True)
