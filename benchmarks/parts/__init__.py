"""One module for each section of the page. Each has `measure(section, settings)`."""
