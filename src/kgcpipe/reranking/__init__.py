"""The re-ranker: hold-out, candidates, features and ranker."""
