"""What a plan and its profile come to: a budget's verdict, a table by step, and a report."""
