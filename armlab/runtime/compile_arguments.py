"""What `compile` was given, which is what a plan's pickle holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from armlab.graph.graph import Graph, graph_of
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.runtime.backends import Options

if TYPE_CHECKING:
    from armlab.runtime.plan import Plan


@dataclass(frozen=True)
class CompileArguments:
    graph: Graph
    keywords: Mapping[str, Any]  # as given: `threads=None` stands for the other machine's cores

    @classmethod
    def of(
        cls, structure: Structure, backends: object, options: Options | None, **keywords: Any
    ) -> "CompileArguments":
        """Copies the containers, which the caller may change later."""
        keywords["backends"] = tuple(backends) if isinstance(backends, list) else backends
        keywords["options"] = {backend: dict(given) for backend, given in (options or {}).items()}
        return cls(graph_of(structure), keywords)

    @property
    def uses_pool(self) -> bool:
        return self.keywords["pool"] is not None

    def compile(self, inputs: Mapping[str, TensorInfo]) -> "Plan":
        from armlab.runtime.compile import compile

        return compile(self.graph, shapes=inputs, **self.keywords)
