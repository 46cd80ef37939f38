"""Where the graph and its vectors meet: pull, runs, publish, search and predict."""
