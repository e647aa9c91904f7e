"""The widgets' Python side. Python owns their state; `widgets/` in the repository draws it."""
