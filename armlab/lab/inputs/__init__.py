"""What a pipeline is tried on: the user's files, samples, and their conversion to its inputs."""
