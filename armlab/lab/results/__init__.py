"""What is computed from a document, on threads. Each result names its `Computation`."""
