//! Delay bounds, the timed trie, its patterns, and prediction.
