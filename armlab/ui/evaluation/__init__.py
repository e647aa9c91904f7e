"""The view of an evaluation, which widgets/src/evaluation draws."""
