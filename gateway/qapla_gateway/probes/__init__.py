"""Other makers' soil probes, each learned by a node that runs inside the gateway."""
