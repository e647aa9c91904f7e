"""The ready pipelines under Open. Each is a module with an `EXAMPLE`, and needs no download."""

from armlab.lab.examples import doorbell, edges, inspection, keywords
from armlab.lab.examples.example import Example

EXAMPLES: dict[str, Example] = {
    "edges": edges.EXAMPLE,
    "doorbell": doorbell.EXAMPLE,
    "inspection": inspection.EXAMPLE,
    "keywords": keywords.EXAMPLE,
}
