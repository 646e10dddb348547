"""The process around the gateway's logic: one thread for each link and each outside service."""
