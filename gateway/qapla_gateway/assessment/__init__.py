"""What a node's reports mean for a person. It is worked out here, with no I/O, and only shown everywhere else."""
