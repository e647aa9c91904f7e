"""Records a step's own Arm machine code as it runs, and works out what it did."""
