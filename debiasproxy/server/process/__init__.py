"""The serving process: start and stop, workers, sockets, connections and limits."""
