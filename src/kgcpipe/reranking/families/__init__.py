"""Feature families: each is fitted on a graph, gives named columns, and may nominate."""
