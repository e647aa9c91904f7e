"""Files that run on in time: sounds and videos."""
